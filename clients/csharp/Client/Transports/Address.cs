using System.Text.RegularExpressions;

namespace Tracespool.Client.Transports;

/// <summary>Chooses the transport for an address: a path, an HTTP URL or an ssh URL.</summary>
internal static partial class Address
{
    public static ITransport Connect(string address, TraceOptions options)
    {
        return Scheme().Match(address).Groups[1].Value.ToLowerInvariant() switch
        {
            // The daemon would take a bare word such as "query" or "-h" for a command or a flag.
            "" => new PipeTransport([.. Daemon(options.Command ?? CommandInEnvironment(), options), Path.Combine(".", address)]),
            "http" or "https" when Uri.TryCreate(address, UriKind.Absolute, out Uri? url) => new HttpTransport(url, options),
            "ssh" when Ssh().Match(address) is { Success: true } parts => new PipeTransport(SshCommand(parts, options)),
            _ => throw new ArgumentException(
                "An address is a path, http(s)://host[:port][/t/NAME] or ssh://[user@]host[:port]/path.", nameof(address)),
        };
    }

    private static string[] Daemon(IReadOnlyList<string>? command, TraceOptions options) =>
        [.. command is null or [] ? ["trace_processor"] : command, "--stdiod", .. options.Flags];

    /// <summary>Quotes group words. A backslash is plain text, as in a Windows path.</summary>
    private static string[] CommandInEnvironment() =>
    [
        .. Word().Matches(Environment.GetEnvironmentVariable("TRACESPOOL_COMMAND") ?? "")
            .Select(word => string.Concat(word.Groups["part"].Captures.Select(part => part.Value))),
    ];

    /// <summary>Of two settings ssh takes the first, so the user's win.</summary>
    private static string[] SshCommand(Match parts, TraceOptions options)
    {
        string path = parts.Groups["path"].Value;
        path = path is ['/', '~', '/', .. var rest] ? "~/" + QuoteForShell(rest) : QuoteForShell(path);
        string[] port = parts.Groups["port"].Success ? ["-p", parts.Groups["port"].Value] : [];
        string[] settings = ["-T", "-o", "BatchMode=yes", "-o", "ServerAliveInterval=15"];
        string host = parts.Groups["user"].Value + parts.Groups["host"].Value;
        string daemon = string.Join(' ', Daemon(options.Command, options).Select(QuoteForShell));
        return [.. options.SshCommand, .. port, .. settings, "--", host, $"exec {daemon} {path}"];
    }

    private static string QuoteForShell(string word) => $"'{word.Replace("'", @"'\''", StringComparison.Ordinal)}'";

    [GeneratedRegex("""(?:"(?<part>[^"]*)"|'(?<part>[^']*)'|(?<part>\S))+""")]
    private static partial Regex Word();

    // One letter would be a drive.
    [GeneratedRegex(@"^([a-zA-Z][a-zA-Z0-9+.-]+)://")]
    private static partial Regex Scheme();

    // Not System.Uri, which would decode the path and cut it at # or ?.
    [GeneratedRegex(
        @"^...://(?<user>\w[\w.@\\-]*@)?(?:(?<host>\w[\w.-]*)|\[(?<host>[\w:.%]+)\])(?::(?<port>[0-9]+))?(?<path>/.+)\z",
        RegexOptions.Singleline)]
    private static partial Regex Ssh();
}
