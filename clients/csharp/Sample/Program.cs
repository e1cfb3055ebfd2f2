using System.Data;
using Tracespool.Client;

using var interrupt = new CancellationTokenSource();
Console.CancelKeyPress += (_, press) => { press.Cancel = true; interrupt.Cancel(); };

string address = args.FirstOrDefault() ?? "docs/example-trace.json";
await using var trace = await TraceConnection.OpenAsync(address, cancellationToken: interrupt.Token);

// Rows arrive while the daemon is still producing them.
string sql = "SELECT dur, name FROM slice WHERE dur > ? ORDER BY dur DESC LIMIT 5";
await foreach (Row row in trace.QueryAsync(sql, [1000], interrupt.Token))
    Console.WriteLine($"{row.GetInt64(0),15} ns  {row.GetString(1)}");

// Whatever takes an ADO.NET reader takes a result.
await using var reader = await trace.ExecuteReaderAsync("SELECT name, count(*) FROM slice GROUP BY name");
var table = new DataTable();
table.Load(reader);
Console.WriteLine($"{table.Rows.Count} names");
