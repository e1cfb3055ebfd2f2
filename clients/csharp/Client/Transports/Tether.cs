using System.Diagnostics;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Tracespool.Client.Transports;

/// <summary>
/// Kills a child if this process is killed. Closed pipes are not enough: ssh only notices when it
/// next has something to write, and a query may run for hours before that.
/// </summary>
internal static class Tether
{
    /// <summary>Dispose of the result once the child has exited.</summary>
    public static IDisposable Tie(Process child) => OperatingSystem.IsWindows() ? PutInJob(child) : new Watcher(child);

    /// <summary>A shell that waits for the end of a pipe that only this process holds.</summary>
    private sealed class Watcher(Process child) : IDisposable
    {
        private readonly Process _shell = Process.Start(
            new ProcessStartInfo("/bin/sh", ["-c", $"trap '' INT; read _; kill -9 {child.Id} 2>/dev/null"])
            {
                RedirectStandardInput = true,
            })!;

        public void Dispose()
        {
            _shell.Kill();
            _shell.StandardInput.Dispose();
            _shell.Dispose();
        }
    }

    /// <summary>Where the system refuses a job, the child is left to notice its closed pipes.</summary>
    private static SafeFileHandle PutInJob(Process child)
    {
        const int ExtendedLimitInformation = 9, KillOnJobClose = 0x2000, LimitFlagsOffset = 16;
        // A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, all zero but for its flags.
        int[] limits = new int[(Environment.Is64BitProcess ? 144 : 112) / sizeof(int)];
        limits[LimitFlagsOffset / sizeof(int)] = KillOnJobClose;
        SafeFileHandle job = CreateJobObjectW(0, 0);
        _ = SetInformationJobObject(job, ExtendedLimitInformation, limits, limits.Length * sizeof(int)) &&
            AssignProcessToJobObject(job, child.SafeHandle);
        return job;
    }

    [DllImport("kernel32")]
    private static extern SafeFileHandle CreateJobObjectW(nint attributes, nint name);

    [DllImport("kernel32")]
    private static extern bool SetInformationJobObject(SafeFileHandle job, int kind, int[] information, int size);

    [DllImport("kernel32")]
    private static extern bool AssignProcessToJobObject(SafeFileHandle job, SafeProcessHandle process);
}
