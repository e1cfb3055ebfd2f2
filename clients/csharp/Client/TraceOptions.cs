namespace Tracespool.Client;

/// <summary>How to reach a trace. An option that does not suit the address is ignored.</summary>
public sealed class TraceOptions
{
    /// <summary>
    /// The words that start the daemon, here or on the ssh host. By default it is trace_processor on
    /// PATH, or for a local trace the words of TRACESPOOL_COMMAND.
    /// </summary>
    public IReadOnlyList<string>? Command { get; init; }

    /// <summary>More arguments for the daemon, here or on the ssh host.</summary>
    public IReadOnlyList<string> Flags { get; init; } = [];

    /// <summary>The ssh program and its first arguments, such as <c>["ssh", "-i", keyFile]</c>.</summary>
    public IReadOnlyList<string> SshCommand { get; init; } = ["ssh"];

    /// <summary>The HTTP daemon's token. By default, the URL's <c>?token=</c> or else TRACESPOOL_TOKEN.</summary>
    public string? Token { get; init; }

    /// <summary>A PEM file of the certificates to trust for HTTPS, in place of the system's.</summary>
    public string? CaFile { get; init; }

    /// <summary>Whether to ask for gzip over HTTP. On loopback or a fast network it costs more than it saves.</summary>
    public bool Compress { get; init; } = true;

    /// <summary>Told about ten times a second how the load is going.</summary>
    public IProgress<LoadProgress>? Progress { get; init; }
}

/// <summary>How far the load of a trace has come.</summary>
/// <param name="BytesRead">The bytes of input that have been read.</param>
/// <param name="BytesTotal">The size of the input, or 0 if it is not known.</param>
/// <param name="ShareInTables">0 while reading, then rising to 1 as the tables are filled.</param>
public readonly record struct LoadProgress(long BytesRead, long BytesTotal, double ShareInTables);
