using Tracespool.Client.Protocol;

namespace Tracespool.Client.Transports;

/// <summary>
/// The standard input and output of a child: the daemon, or ssh. The stream outlives each request,
/// so no read or write is ever interrupted. A caller who cancels only stops waiting for it.
/// </summary>
internal sealed class PipeTransport(string[] command) : ITransport
{
    private readonly Child _child = new(command);
    private readonly ReplyReader _replies = new();
    private Task _writing = Task.CompletedTask;
    private Task _draining = Task.CompletedTask;
    private Task<Reply>? _reading; // One that failed is kept, and fails every later request.
    private bool _isAnswering;

    public async Task SendAsync(byte[] frame, CancellationToken cancellationToken)
    {
        await _draining.WaitAsync(cancellationToken).ConfigureAwait(false);
        _isAnswering = true;
        _writing = WriteAsync(frame, _writing);
    }

    public async Task<Reply> ReceiveAsync(CancellationToken cancellationToken)
    {
        Reply reply = await (_reading ??= ReadAsync()).WaitAsync(cancellationToken).ConfigureAwait(false);
        _reading = null;
        return reply;
    }

    public Task FinishAsync(CancellationToken cancellationToken)
    {
        _isAnswering = false;
        return Task.CompletedTask;
    }

    public void Abandon()
    {
        if (!_isAnswering) return;
        _isAnswering = false;
        _writing = WriteAsync(Request.Of(Method.Cancel), _writing);
        _draining = Task.Run(DrainAsync);
    }

    public Task EndSessionAsync() => Task.CompletedTask;

    public ValueTask DisposeAsync() => _child.DisposeAsync();

    /// <summary>The answer to the cancel marks the end of the query, even where it is a refusal.</summary>
    private async Task DrainAsync()
    {
        Reply reply;
        do reply = await ReceiveAsync(CancellationToken.None).ConfigureAwait(false);
        while (reply.Method != Method.Cancel);
    }

    private async Task WriteAsync(byte[] frame, Task previous)
    {
        await previous.ConfigureAwait(false);
        try
        {
            await _child.Input.WriteAsync(frame).ConfigureAwait(false);
            await _child.Input.FlushAsync().ConfigureAwait(false);
        }
        catch (Exception e) when (IsBrokenPipe(e))
        {
            // The child has gone. The next read finds that too, after any last words.
        }
    }

    private async Task<Reply> ReadAsync()
    {
        try
        {
            return await _replies.ReadAsync(_child.Output, CancellationToken.None).ConfigureAwait(false);
        }
        catch (Exception e) when (IsBrokenPipe(e))
        {
            string cause = await _child.DescribeEndAsync().ConfigureAwait(false);
            throw new TraceConnectionException($"The connection to the daemon was lost: {cause}", e);
        }
    }

    private static bool IsBrokenPipe(Exception e) => e is IOException or ObjectDisposedException or OperationCanceledException;
}
