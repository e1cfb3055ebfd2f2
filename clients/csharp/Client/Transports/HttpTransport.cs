using System.Net;
using System.Net.Sockets;
using System.Security.Cryptography.X509Certificates;
using System.Web;
using Tracespool.Client.Protocol;

namespace Tracespool.Client.Transports;

/// <summary>Each request is a POST to /rpc, in a named session. Hanging up stops its query.</summary>
internal sealed class HttpTransport : ITransport
{
    private const int RefusalSizeLimit = 2000;
    private static readonly TimeSpan Grace = TimeSpan.FromSeconds(5);

    private readonly Uri _url;
    private readonly HttpClient _client;
    private readonly ReplyReader _replies = new();
    private readonly byte[] _pastTheEnd = new byte[1];
    private HttpResponseMessage? _response;
    private Stream _body = Stream.Null;

    public HttpTransport(Uri address, TraceOptions options)
    {
        string? token = options.Token ?? HttpUtility.ParseQueryString(address.Query.Replace("+", "%2B"))["token"] ??
            Environment.GetEnvironmentVariable("TRACESPOOL_TOKEN");
        token = token?.Trim();
        if (token is not null && !token.All(c => c is > ' ' and <= '~'))
            throw new ArgumentException("A token is printable ASCII with no spaces.", nameof(options));
        _url = new Uri(address.GetComponents(UriComponents.SchemeAndServer | UriComponents.Path, UriFormat.UriEscaped)
            .TrimEnd('/') + "/rpc");
        _client = new HttpClient(NewHandler(address, options)) { Timeout = Timeout.InfiniteTimeSpan };
        _client.DefaultRequestHeaders.Add("X-Tracespool-Session", Guid.NewGuid().ToString());
        if (!string.IsNullOrEmpty(token)) _client.DefaultRequestHeaders.Authorization = new("Bearer", token);
    }

    public async Task SendAsync(byte[] frame, CancellationToken cancellationToken)
    {
        using var request = new HttpRequestMessage(HttpMethod.Post, _url) { Content = new ByteArrayContent(frame) };
        try
        {
            _response = await _client.SendAsync(request, HttpCompletionOption.ResponseHeadersRead, cancellationToken)
                .ConfigureAwait(false);
            _body = await _response.Content.ReadAsStreamAsync(cancellationToken).ConfigureAwait(false);
            _replies.Clear();
            if (_response.IsSuccessStatusCode) return;
            char[] words = new char[RefusalSizeLimit];
            int count = await new StreamReader(_body).ReadBlockAsync(words, cancellationToken).ConfigureAwait(false);
            throw new TraceException($"{new string(words, 0, count).Trim()} (HTTP {(int)_response.StatusCode})".TrimStart());
        }
        catch (Exception e) when (IsFailure(e))
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw new TraceConnectionException($"Cannot reach {_url.Authority}: {e.GetBaseException().Message}", e);
        }
    }

    public async Task<Reply> ReceiveAsync(CancellationToken cancellationToken)
    {
        try
        {
            return await _replies.ReadAsync(_body, cancellationToken).ConfigureAwait(false);
        }
        catch (Exception e) when (IsFailure(e) || _response is null) // A stream that is disposed may throw anything.
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw new TraceConnectionException($"The connection to the daemon was lost: {e.GetBaseException().Message}", e);
        }
    }

    /// <summary>Only a response that is read to its end leaves its socket for the next request.</summary>
    public async Task FinishAsync(CancellationToken cancellationToken)
    {
        Task ending = _body.ReadAsync(_pastTheEnd, cancellationToken).AsTask();
        await ending.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        Abandon();
    }

    public void Abandon() => Interlocked.Exchange(ref _response, null)?.Dispose();

    /// <summary>Where this fails, the daemon ends the session once it has been idle for long enough.</summary>
    public async Task EndSessionAsync()
    {
        Abandon();
        using var patience = new CancellationTokenSource(Grace);
        Task posting = _client.PostAsync(_url, new ByteArrayContent(Request.Of(Method.Restore)), patience.Token);
        await posting.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }

    public ValueTask DisposeAsync()
    {
        Abandon();
        _client.Dispose();
        return ValueTask.CompletedTask;
    }

    private static bool IsFailure(Exception e) =>
        e is HttpRequestException or IOException or InvalidDataException or ObjectDisposedException or OperationCanceledException;

    private static SocketsHttpHandler NewHandler(Uri address, TraceOptions options)
    {
        var handler = new SocketsHttpHandler
        {
            AutomaticDecompression = options.Compress ? DecompressionMethods.GZip : DecompressionMethods.None,
            AllowAutoRedirect = false,
            UseProxy = !address.IsLoopback,
            MaxResponseDrainSize = 0,
            ResponseDrainTimeout = TimeSpan.Zero,
            ConnectTimeout = TimeSpan.FromSeconds(30),
            ConnectCallback = ConnectAsync,
        };
        if (options.CaFile is null) return handler;
        handler.SslOptions.CertificateChainPolicy = new()
        {
            TrustMode = X509ChainTrustMode.CustomRootTrust,
            RevocationMode = X509RevocationMode.NoCheck,
        };
        handler.SslOptions.CertificateChainPolicy.CustomTrustStore.ImportFromPemFile(options.CaFile);
        return handler;
    }

    /// <summary>A query may be silent for any time, so only probes can tell that its host has gone.</summary>
    private static async ValueTask<Stream> ConnectAsync(SocketsHttpConnectionContext context, CancellationToken cancellationToken)
    {
        var socket = new Socket(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
        try
        {
            // On Linux, a socket that has these options set cannot connect by name.
            await socket.ConnectAsync(context.DnsEndPoint, cancellationToken).ConfigureAwait(false);
            socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.KeepAlive, true);
            socket.SetSocketOption(SocketOptionLevel.Tcp, SocketOptionName.TcpKeepAliveTime, 15);
            socket.SetSocketOption(SocketOptionLevel.Tcp, SocketOptionName.TcpKeepAliveInterval, 5);
            return new NetworkStream(socket, ownsSocket: true);
        }
        catch
        {
            socket.Dispose();
            throw;
        }
    }
}
