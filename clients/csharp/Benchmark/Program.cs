// Usage: Benchmark ADDRESS READER ROWS
// Reads every cell of that many slices twice, and prints the cost of each pass as a line of JSON.
// The first includes the JIT's work. scripts/benchmark.py runs this.
using System.Diagnostics;
using System.Text.Json;
using Tracespool.Client;

string sql = $"SELECT id, ts, dur, track_id, depth, parent_id, category, name FROM slice LIMIT {args[2]}";
const int Integers = 6, Columns = 8;

await using var trace = await TraceConnection.OpenAsync(args[0], new() { Compress = false });
Func<Task<(long Rows, long Sum)>> read = args[1] switch
{
    "spans" => ReadSpans,
    "strings" => ReadStrings,
    "DbDataReader" => ReadAsAdoNet,
    _ => throw new ArgumentException("The readers are spans, strings and DbDataReader."),
};
using var self = Process.GetCurrentProcess();
for (int pass = 0; pass < 2; pass++)
{
    var (cpu, allocated, clock) = (self.TotalProcessorTime, GC.GetTotalAllocatedBytes(true), Stopwatch.StartNew());
    var (rows, sum) = await read();
    double seconds = clock.Elapsed.TotalSeconds;
    allocated = GC.GetTotalAllocatedBytes(true) - allocated;
    self.Refresh();
    double cpuSeconds = (self.TotalProcessorTime - cpu).TotalSeconds;
    Console.WriteLine(JsonSerializer.Serialize(new { rows, sum, seconds, cpuSeconds, allocated, peak = self.PeakWorkingSet64 }));
}

// The sum is of the integers, and 1 for each text that is not empty.
async Task<(long, long)> ReadSpans()
{
    long rows = 0, sum = 0;
    await foreach (Row row in trace.QueryAsync(sql))
    {
        for (int i = 0; i < Integers; i++) sum += row.IsNull(i) ? 0 : row.GetInt64(i);
        for (int i = Integers; i < Columns; i++) sum += row.IsNull(i) || row.GetSpan(i).IsEmpty ? 0 : 1;
        rows++;
    }
    return (rows, sum);
}

async Task<(long, long)> ReadStrings()
{
    long rows = 0, sum = 0;
    await foreach (Row row in trace.QueryAsync(sql))
    {
        for (int i = 0; i < Integers; i++) sum += row.IsNull(i) ? 0 : row.GetInt64(i);
        for (int i = Integers; i < Columns; i++) sum += string.IsNullOrEmpty(row.GetString(i)) ? 0 : 1;
        rows++;
    }
    return (rows, sum);
}

async Task<(long, long)> ReadAsAdoNet()
{
    long rows = 0, sum = 0;
    await using var reader = await trace.ExecuteReaderAsync(sql);
    while (reader.Read())
    {
        for (int i = 0; i < Integers; i++) sum += reader.IsDBNull(i) ? 0 : reader.GetInt64(i);
        for (int i = Integers; i < Columns; i++) sum += reader.IsDBNull(i) || reader.GetString(i).Length == 0 ? 0 : 1;
        rows++;
    }
    return (rows, sum);
}
