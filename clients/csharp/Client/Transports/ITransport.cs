using Tracespool.Client.Protocol;

namespace Tracespool.Client.Transports;

/// <summary>
/// Carries one request at a time: a send, any number of receives, and then a finish or an abandon.
/// A failure to carry it is a <see cref="TraceConnectionException"/>.
/// </summary>
internal interface ITransport : IAsyncDisposable
{
    Task SendAsync(byte[] frame, CancellationToken cancellationToken);

    Task<Reply> ReceiveAsync(CancellationToken cancellationToken);

    /// <summary>Called after the last reply, which stays readable.</summary>
    Task FinishAsync(CancellationToken cancellationToken);

    /// <summary>Stops the request, if there is one, without waiting for the daemon.</summary>
    void Abandon();

    /// <summary>Ends a session that would outlast the connection. Never throws.</summary>
    Task EndSessionAsync();
}
