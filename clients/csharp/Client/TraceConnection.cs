using System.Data.Common;
using Tracespool.Client.Protocol;
using Tracespool.Client.Transports;

namespace Tracespool.Client;

/// <summary>
/// A SQL session over one trace. It runs one query at a time: read a result to its end, or dispose
/// of its reader, before the next.
/// </summary>
public sealed class TraceConnection : IAsyncDisposable, IDisposable
{
    private readonly ITransport _transport;
    private readonly bool _isTracespool;
    private int _isBusy, _isDisposed;

    private TraceConnection(ITransport transport, bool isTracespool) => (_transport, _isTracespool) = (transport, isTracespool);

    /// <summary>Starts or reaches a daemon, and waits until its trace has loaded.</summary>
    /// <param name="address">A path, <c>http(s)://host[:port][/t/NAME]</c> or <c>ssh://[user@]host[:port]/path</c>.</param>
    /// <param name="options">How to reach it.</param>
    /// <param name="cancellationToken">Stops the wait, and a daemon that was started for it.</param>
    /// <exception cref="TraceException">The daemon cannot be reached, or the trace cannot be loaded.</exception>
    public static async Task<TraceConnection> OpenAsync(
        string address, TraceOptions? options = null, CancellationToken cancellationToken = default)
    {
        ArgumentException.ThrowIfNullOrEmpty(address);
        cancellationToken.ThrowIfCancellationRequested();
        ITransport transport = Address.Connect(address, options ??= new());
        try
        {
            return new(transport, await AwaitLoadAsync(transport, options.Progress, cancellationToken).ConfigureAwait(false));
        }
        catch
        {
            await transport.DisposeAsync().ConfigureAwait(false);
            throw;
        }
    }

    /// <summary>
    /// Streams the rows of a script's last statement. Each enumeration runs the script, and leaving
    /// one early cancels it. A row is valid until the next is asked for.
    /// </summary>
    /// <param name="sql">One or more statements.</param>
    /// <param name="parameters">Values for <c>?</c> in order, and pairs such as <c>("x", 1)</c> for <c>:x</c>.</param>
    /// <param name="cancellationToken">Cancels the query. The connection stays usable.</param>
    public IAsyncEnumerable<Row> QueryAsync(
        string sql, IReadOnlyList<object?>? parameters = null, CancellationToken cancellationToken = default) =>
        new Query(this, Encode(sql, parameters), cancellationToken);

    /// <summary>Starts a script, and returns a reader of its last statement's rows. Disposing of that cancels it.</summary>
    /// <inheritdoc cref="QueryAsync" path="/param"/>
    public async Task<DbDataReader> ExecuteReaderAsync(
        string sql, IReadOnlyList<object?>? parameters = null, CancellationToken cancellationToken = default)
    {
        var cursor = new Cursor(this, Encode(sql, parameters), cancellationToken);
        return new DataReader(cursor, await cursor.FetchAsync(cancellationToken).ConfigureAwait(false));
    }

    /// <summary>Runs a script to its end, and discards any rows.</summary>
    /// <inheritdoc cref="QueryAsync" path="/param"/>
    public async Task ExecuteAsync(
        string sql, IReadOnlyList<object?>? parameters = null, CancellationToken cancellationToken = default)
    {
        var cursor = new Cursor(this, Encode(sql, parameters), cancellationToken);
        while (await cursor.FetchAsync(cancellationToken).ConfigureAwait(false)) { }
    }

    /// <summary>Ends the session, and the daemon or ssh if this connection started it.</summary>
    public async ValueTask DisposeAsync()
    {
        if (Interlocked.Exchange(ref _isDisposed, 1) == 1) return;
        // Perfetto's daemon has one session, which its other clients may still need.
        if (_isTracespool) await _transport.EndSessionAsync().ConfigureAwait(false);
        await _transport.DisposeAsync().ConfigureAwait(false);
    }

    /// <inheritdoc cref="DisposeAsync"/>
    public void Dispose() => DisposeAsync().AsTask().GetAwaiter().GetResult();

    /// <summary>Waiting instead would hang a query that is made inside the loop over another.</summary>
    internal ITransport Acquire()
    {
        ObjectDisposedException.ThrowIf(Volatile.Read(ref _isDisposed) == 1, this);
        return Interlocked.Exchange(ref _isBusy, 1) == 0
            ? _transport
            : throw new InvalidOperationException(
                "The connection is busy with another query: read that to its end, or dispose of its reader.");
    }

    internal void Release() => Volatile.Write(ref _isBusy, 0);

    /// <summary>False for Perfetto's daemon, which lacks the method and only answers once it has loaded.</summary>
    private static async Task<bool> AwaitLoadAsync(
        ITransport transport, IProgress<LoadProgress>? listener, CancellationToken cancellationToken)
    {
        await transport.SendAsync(Request.Of(Method.Open), cancellationToken).ConfigureAwait(false);
        Reply reply;
        bool isLast = false;
        do
        {
            reply = await transport.ReceiveAsync(cancellationToken).ConfigureAwait(false);
            if (reply.IsRefusal) break;
            LoadProgress progress = reply.AsProgress(out isLast);
            listener?.Report(progress);
        }
        while (!isLast);
        await transport.FinishAsync(cancellationToken).ConfigureAwait(false);
        return !reply.IsRefusal;
    }

    private byte[] Encode(string sql, IReadOnlyList<object?>? parameters)
    {
        ArgumentNullException.ThrowIfNull(sql);
        return _isTracespool || parameters is null or []
            ? Request.Query(sql, parameters ?? [])
            : throw new NotSupportedException("This daemon cannot bind parameters, and would read them as NULL.");
    }

    private sealed class Query(TraceConnection connection, byte[] request, CancellationToken cancellation) : IAsyncEnumerable<Row>
    {
        public IAsyncEnumerator<Row> GetAsyncEnumerator(CancellationToken cancellationToken) =>
            new Cursor(connection, request, cancellation, cancellationToken);
    }
}
