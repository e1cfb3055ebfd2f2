using System.ComponentModel;
using System.Diagnostics;
using System.Text;

namespace Tracespool.Client.Transports;

/// <summary>A process that ends when it is disposed or when this one ends, and not on Ctrl-C.</summary>
internal sealed class Child : IAsyncDisposable
{
    private const int ErrorLinesKept = 20;
    private static readonly TimeSpan TimeToExit = TimeSpan.FromSeconds(2), TimeToExplain = TimeSpan.FromSeconds(10);

    private readonly string _program;
    private readonly Process _process;
    private readonly Task<int> _exitStatus;
    private readonly Task<string> _lastErrors;

    public Child(string[] command)
    {
        _program = command[0];
        // Ctrl-C reaches every process of a terminal, but should only cancel a query. On Windows,
        // CreateNoWindow gives the child a console of its own.
        if (!OperatingSystem.IsWindows()) command = ["/bin/sh", "-c", "trap '' INT; exec \"$@\"", "sh", .. command];
        try
        {
            _process = Process.Start(new ProcessStartInfo(command[0], command[1..])
            {
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                StandardInputEncoding = Encoding.ASCII, // The console's might write a byte order mark.
                StandardErrorEncoding = Encoding.UTF8,
                CreateNoWindow = true,
            })!;
        }
        catch (Win32Exception e)
        {
            throw new TraceConnectionException(e.Message, e);
        }
        (Input, Output) = (_process.StandardInput.BaseStream, _process.StandardOutput.BaseStream);
        _lastErrors = KeepLastLinesAsync(_process.StandardError);
        _exitStatus = AwaitExitAsync(_process);
    }

    public Stream Input { get; }

    public Stream Output { get; }

    /// <summary>Says why the output has ended, in the child's own words if it left any.</summary>
    public async Task<string> DescribeEndAsync()
    {
        await Task.WhenAll(_exitStatus, _lastErrors).WaitAsync(TimeToExplain).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        string end = _exitStatus.IsCompletedSuccessfully ? $"exited with status {_exitStatus.Result}" : "closed its output";
        return $"{_program} {end}.\n{(_lastErrors.IsCompletedSuccessfully ? _lastErrors.Result : "")}".TrimEnd();
    }

    public async ValueTask DisposeAsync()
    {
        // On Windows, closing waits for a read or write that is under way.
        Task closing = Task.WhenAll(Task.Run(Input.Dispose), Task.Run(Output.Dispose));
        await ((Task)_exitStatus).WaitAsync(TimeToExit).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        if (!_exitStatus.IsCompleted) _process.Kill(entireProcessTree: true);
        await Task.WhenAll(closing, _exitStatus).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        _process.Dispose();
    }

    private static async Task<int> AwaitExitAsync(Process process)
    {
        using (Tether.Tie(process)) await process.WaitForExitAsync().ConfigureAwait(false);
        return process.ExitCode;
    }

    private static async Task<string> KeepLastLinesAsync(StreamReader errors)
    {
        Queue<string> lines = new();
        using (errors)
        {
            while (await errors.ReadLineAsync().ConfigureAwait(false) is { } line)
            {
                if (lines.Count == ErrorLinesKept) lines.Dequeue();
                lines.Enqueue(line);
            }
        }
        return string.Join('\n', lines);
    }
}
