using System.Text.Json;
using Tracespool.Client;

namespace Tests;

/// <summary>Programs whose output, and effect on other processes, is checked from outside.</summary>
internal static class Probes
{
    /// <summary>Prints a line of JSON for each address: the rows, or the error.</summary>
    public static async Task<int> TryAsync(string options, string sql, string[] addresses)
    {
        foreach (string address in addresses)
        {
            object outcome;
            try
            {
                await using var trace = await TraceConnection.OpenAsync(address, JsonSerializer.Deserialize<TraceOptions>(options));
                outcome = await trace.RowsAsync(sql, sql.Contains('?') ? [1] : null);
            }
            catch (Exception e)
            {
                outcome = $"{e.GetType().Name}: {e.Message}";
            }
            Console.WriteLine(JsonSerializer.Serialize(outcome));
        }
        return 0;
    }

    /// <summary>Runs a query until Ctrl-C, then another, and closes. It exits at the end of its input.</summary>
    public static async Task<int> HoldAsync(string address)
    {
        using var interrupt = new CancellationTokenSource();
        Console.CancelKeyPress += (_, press) => { press.Cancel = true; interrupt.Cancel(); };
        await using (var trace = await TraceConnection.OpenAsync(address))
        {
            await Check.ThrowsAsync<OperationCanceledException>(async () =>
            {
                await foreach (Row row in trace.QueryAsync(Check.Silent, null, interrupt.Token))
                    if (row.GetInt64(0) == 0) Console.WriteLine("running");
            });
            await Check.IsUsableAsync(trace);
        }
        Console.WriteLine("closed");
        await Console.In.ReadToEndAsync();
        return 0;
    }
}
