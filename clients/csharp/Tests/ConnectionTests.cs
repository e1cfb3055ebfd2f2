using Tracespool.Client;

namespace Tests;

/// <summary>What must hold over every transport.</summary>
internal static class ConnectionTests
{
    public static async Task SessionsAreKeptAndApart(TraceConnection trace, string address)
    {
        await trace.ExecuteAsync("CREATE PERFETTO TABLE mine AS SELECT 7 AS n");
        await using (var other = await TraceConnection.OpenAsync(address))
            await Check.ThrowsAsync<TraceException>(() => other.ExecuteAsync("SELECT * FROM mine"), "no such table");
        await foreach (Row _ in trace.QueryAsync(Check.Counting)) break;
        Check.Equal(7L, (await trace.RowsAsync("SELECT n FROM mine"))[0][0]);
    }

    public static async Task CancelsAtAnyMomentLeaveTheStreamInStep(TraceConnection trace)
    {
        for (int i = 0; i < 12; i++)
        {
            using var cancellation = new CancellationTokenSource(i * i / 2);
            var e = await Check.ThrowsAsync<OperationCanceledException>(
                () => trace.ExecuteAsync(i % 2 == 0 ? Check.Counting : Check.Silent, null, cancellation.Token));
            Check.Equal(cancellation.Token, e.CancellationToken);
            if (i % 3 == 2) await Check.IsUsableAsync(trace);
        }
    }

    public static async Task ACancelledReaderNeverLooksFinished(TraceConnection trace)
    {
        await using var reader = await trace.ExecuteReaderAsync(Check.Silent);
        Check.That(await reader.ReadAsync());
        await Check.ThrowsAsync<OperationCanceledException>(() => reader.ReadAsync(new CancellationToken(true)));
        Check.Throws<OperationCanceledException>(() => reader.Read());
        await Check.IsUsableAsync(trace);
    }

    public static async Task DisposingEndsAWaitingQuery(TraceConnection trace)
    {
        await using var reader = await trace.ExecuteReaderAsync(Check.Silent);
        var reading = Task.Run(async () => { while (await reader.ReadAsync()) { } });
        await trace.DisposeAsync();
        await Check.ThrowsAsync<TraceConnectionException>(() => reading);
        await Check.ThrowsAsync<ObjectDisposedException>(() => trace.ExecuteAsync("SELECT 1"));
    }

    public static async Task ALargeParameterComesBack(TraceConnection trace)
    {
        byte[] blob = new byte[1 << 20];
        new Random(1).NextBytes(blob);
        object?[][] rows = await trace.RowsAsync("SELECT ?", [blob]);
        Check.That(blob.SequenceEqual((byte[])rows[0][0]!));
    }
}
