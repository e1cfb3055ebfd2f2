using System.Data;
using Tracespool.Client;

namespace Tests;

/// <summary>What does not depend on the transport.</summary>
internal static class RowTests
{
    private const string EveryType = "SELECT 5000000000 AS i, 1.5 AS r, 'é' AS t, x'010203' AS b, NULL AS n, 7 AS I";

    public static async Task GettersConvertOnlyWhatTheyShould(TraceConnection trace)
    {
        await using var rows = trace.QueryAsync(EveryType).GetAsyncEnumerator();
        Check.That(await rows.MoveNextAsync());
        Row row = rows.Current;
        Check.Equal(5_000_000_000, row.Get<long>("i"));
        Check.Equal(7, row.Get<int?>("I"));
        Check.Equal(1.5, row.Get<double?>("R"));
        Check.Equal(7.0, row.GetDouble(5));
        Check.Equal(true, row.Get<bool>(5));
        Check.Equal("é", row.Get<string>("t"));
        Check.That(row.GetSpan(2).SequenceEqual("é"u8) && row.Get<byte[]>("b") is [1, 2, 3]);
        Check.That(row.IsNull(4) && row.Get<long?>("n") is null && row.GetString(4) is null && row["n"] is null);
        Check.Throws<InvalidCastException>(() => row.GetInt64(1), "'r' holds Real");
        Check.Throws<InvalidCastException>(() => row.Get<long>("n"), "'n' holds Null");
        Check.Throws<InvalidCastException>(() => row.GetString(3));
        Check.Throws<InvalidCastException>(() => row.GetSpan(0).Length);
        Check.Throws<InvalidCastException>(() => row.Get<Guid>(2));
        Check.Throws<OverflowException>(() => row.Get<int>(0));
        Check.Throws<IndexOutOfRangeException>(() => row[6]);
        Check.Throws<IndexOutOfRangeException>(() => row[-1]);
        Check.Throws<IndexOutOfRangeException>(() => row["absent"], "(i, r, t, b, n, I)");
    }

    public static async Task IntegersAndTextOfEveryLength(TraceConnection trace)
    {
        object?[][] rows = await trace.RowsAsync(
            $"SELECT 1 << n, (1 << n) - (n < 63), -1 << n, substr(hex(zeroblob(40)), 1, n) FROM ({Check.Counting} LIMIT 64)");
        Check.Equal(
            Enumerable.Range(0, 64).Select(n => new object[] { 1L << n, (1L << n) - (n < 63 ? 1 : 0), -1L << n, new string('0', n) }).ToArray(),
            rows);
    }

    public static async Task ARowThatIsLeftBehindSaysSo(TraceConnection trace)
    {
        List<Row> kept = [];
        await foreach (Row row in trace.QueryAsync("VALUES (1), (2)"))
        {
            if (kept is [var first]) Check.Throws<InvalidOperationException>(() => first[0], "ToArray");
            kept.Add(row);
        }
        Check.Throws<InvalidOperationException>(() => kept[1][0]);
    }

    public static async Task ASecondQueryIsRefusedAndTheFirstGoesOn(TraceConnection trace)
    {
        long count = 0;
        await foreach (Row row in trace.QueryAsync(Check.Counting + " LIMIT 100000"))
        {
            if (count < 2) await Check.ThrowsAsync<InvalidOperationException>(() => trace.ExecuteAsync("SELECT 1"), "busy");
            Check.That(row.GetInt64(0) == count++);
        }
        Check.Equal(100_000L, count);
    }

    public static async Task AnEnumerationTakesATokenOfItsOwn(TraceConnection trace)
    {
        var query = trace.QueryAsync(Check.Counting);
        for (int run = 0; run < 2; run++)
        {
            using var cancellation = new CancellationTokenSource();
            await using var rows = query.GetAsyncEnumerator(cancellation.Token);
            Check.That(await rows.MoveNextAsync() && rows.Current.GetInt64(0) == 0);
            cancellation.Cancel();
            await Check.ThrowsAsync<OperationCanceledException>(() => rows.MoveNextAsync().AsTask());
        }
    }

    public static async Task CellsAllocateNothing(TraceConnection trace)
    {
        const int Rows = 300_000;
        long sum = 0, before = GC.GetTotalAllocatedBytes(true);
        await foreach (Row row in trace.QueryAsync($"SELECT n, n / 2.0 AS half, 'text' FROM ({Check.Counting} LIMIT {Rows})"))
            sum += row.Get<long?>(0)!.Value - (long)(2 * row.Get<double>("half")) + row.GetSpan(2).Length;
        long allocated = GC.GetTotalAllocatedBytes(true) - before;
        Check.Equal(4L * Rows, sum);
        Check.That(allocated < 12 * Rows, $"{allocated} bytes, where one object a row would be {24 * Rows}");
    }

    public static async Task ParametersOfOtherTypes(TraceConnection trace)
    {
        object?[] given = [(short)-2, 3u, true, DayOfWeek.Friday, 0.5f, DBNull.Value, new ReadOnlyMemory<byte>([9]), Array.Empty<byte>()];
        object?[] expected = [-2L, 3L, 1L, 5L, 0.5, null, new byte[] { 9 }, Array.Empty<byte>()];
        Check.Equal(expected, (await trace.RowsAsync("SELECT ?, ?, ?, ?, ?, ?, ?, ?", given))[0]);
        Check.Throws<OverflowException>(() => trace.QueryAsync("SELECT ?", [ulong.MaxValue]));
        Check.Throws<ArgumentException>(() => trace.QueryAsync("SELECT ?", [DateTime.MinValue]), "DateTime");
        Check.Throws<ArgumentException>(() => trace.QueryAsync("SELECT ?", [new byte[64 << 20]]), "64 MiB");
        await Check.IsUsableAsync(trace);
    }

    public static async Task TheDataReaderKeepsItsContract(TraceConnection trace)
    {
        using var reader = await trace.ExecuteReaderAsync(EveryType);
        Type[] types = [typeof(long), typeof(double), typeof(string), typeof(byte[]), typeof(object), typeof(long)];
        Check.That(reader.HasRows && types.SequenceEqual(Enumerable.Range(0, reader.FieldCount).Select(reader.GetFieldType)));
        Check.Throws<InvalidOperationException>(() => reader[0]);
        Check.That(reader.Read());
        Check.That(reader.GetInt32(5) == 7 && reader.GetDecimal(1) == 1.5m && reader.GetChar(2) == 'é');
        Check.That(reader["n"] is DBNull && reader.GetFieldValue<long?>(4) is null && reader.GetFieldValue<int>(5) == 7);
        Check.Throws<InvalidCastException>(() => reader.GetString(4));
        Check.Throws<InvalidCastException>(() => reader.GetFieldValue<string>(4));
        byte[] part = new byte[4];
        Check.That(reader.GetBytes(3, 0, null, 0, 0) == 3 && reader.GetBytes(3, 1, part, 1, 3) == 2 && part is [0, 2, 3, 0]);
        Check.That(!reader.Read() && !reader.Read() && !reader.NextResult());
        reader.Close();
        Check.Throws<ObjectDisposedException>(() => reader.Read());
    }

    public static async Task ADataTableLosesNothing(TraceConnection trace)
    {
        var table = new DataTable();
        table.Load(await trace.ExecuteReaderAsync("VALUES (1, 1, NULL), (NULL, 2.5, 'a')"));
        Check.Equal(new object[] { DBNull.Value, 2.5, "a" }, table.Rows[1].ItemArray);
        Check.Equal(typeof(long), table.Columns[0].DataType);
        await using var late = await trace.ExecuteReaderAsync($"SELECT iif(n < 60000, n, 2.5) FROM ({Check.Counting} LIMIT 60001)");
        await Check.ThrowsAsync<InvalidCastException>(() => Task.Run(() => new DataTable().Load(late)), "CAST");
    }

    public static async Task BlockingOnAUiThreadDoesNotDeadlock(TraceConnection _, string address)
    {
        await Task.Yield();
        SynchronizationContext.SetSynchronizationContext(new BlockedContext());
        using var trace = TraceConnection.OpenAsync(address).Result;
        using var reader = trace.ExecuteReaderAsync(Check.Counting + " LIMIT 100000").Result;
        Check.Equal(100_000, reader.Cast<IDataRecord>().Count());
    }

    public static async Task ALoadReportsItsProgressAndCanBeCancelled(TraceConnection _, string address)
    {
        LoadProgress last = default;
        await (await TraceConnection.OpenAsync(address, new() { Progress = new Listener(now => last = now) })).DisposeAsync();
        long size = new FileInfo(address).Length;
        Check.Equal(new LoadProgress(size, size, 1), last);

        using var cancellation = new CancellationTokenSource();
        Task opening = TraceConnection.OpenAsync(address, new() { Command = ["sh", "-c", "cat >/dev/null"] }, cancellation.Token);
        cancellation.Cancel();
        await Check.ThrowsAsync<TaskCanceledException>(() => opening);
    }

    private sealed class Listener(Action<LoadProgress> report) : IProgress<LoadProgress>
    {
        public void Report(LoadProgress value) => report(value);
    }

    private sealed class BlockedContext : SynchronizationContext
    {
        public override void Post(SendOrPostCallback d, object? state) { }
    }
}
