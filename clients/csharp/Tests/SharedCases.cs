using System.Data.Common;
using System.Diagnostics;
using System.Globalization;
using System.Text;
using System.Text.Json.Nodes;
using Tracespool.Client;

namespace Tests;

/// <summary>Runs tests/clients/cases.json on one connection. The conftest.py beside it has the format.</summary>
internal static class SharedCases
{
    public static IEnumerable<(string, Func<Task>)> Read(string address, string path, string pidFile)
    {
        using var trace = TraceConnection.OpenAsync(address).Result;
        foreach (JsonNode test in JsonNode.Parse(File.ReadAllText(path))!.AsArray().OfType<JsonNode>())
            yield return ((string)test["name"]!, () => RunAsync(trace, test, pidFile));
    }

    private static async Task RunAsync(TraceConnection trace, JsonNode test, string pidFile)
    {
        string? then = (string?)test["then"];
        long? countsTo = (long?)test["counts_to"];
        JsonArray? rows = test["rows"]?.AsArray();
        using var cancellation = new CancellationTokenSource();
        int count = 0;

        async Task ReadAsync()
        {
            await foreach (Row row in trace.QueryAsync((string)test["sql"]!, Parameters(test), cancellation.Token))
            {
                if (rows is not null) CheckRow(rows[count]!.AsArray(), row);
                if (countsTo is not null) Check.That(row.GetInt64(0) == count);
                if (++count != countsTo) continue;
                if (then == "abandon") break;
                if (then == "cancel") cancellation.CancelAfter(20);
                if (then == "kill") Process.GetProcessById(int.Parse(File.ReadAllText(pidFile), CultureInfo.InvariantCulture)).Kill();
            }
        }

        await (then switch
        {
            "cancel" => Check.ThrowsAsync<OperationCanceledException>(ReadAsync),
            "kill" => Check.ThrowsAsync<TraceConnectionException>(ReadAsync, "lost"),
            _ when test["error"] is { } error => Check.ThrowsAsync<TraceException>(ReadAsync, (string)error!),
            _ => ReadAsync(),
        });
        long expected = countsTo ?? rows?.Count ?? 0;
        Check.That(then is null && test["error"] is null ? count == expected : count >= expected);
        if (test["columns"] is JsonArray columns)
        {
            await using DbDataReader reader = await trace.ExecuteReaderAsync((string)test["sql"]!);
            Check.Equal(columns.GetValues<string>().ToArray(), Enumerable.Range(0, reader.FieldCount).Select(reader.GetName).ToArray());
        }
        await (then == "kill" ? Check.ThrowsAsync<TraceConnectionException>(() => Check.IsUsableAsync(trace)) : Check.IsUsableAsync(trace));
    }

    private static void CheckRow(JsonArray cells, Row row)
    {
        Check.Equal(cells.Count, row.Columns.Count);
        for (int i = 0; i < cells.Count; i++)
        {
            if (cells[i] is JsonObject cell && cell["text"] is { } text) Check.That(row.GetSpan(i).SequenceEqual(Bytes(cell, text)));
            object? expected = Value(cells[i]);
            if (expected is byte[] blob) Check.That(blob.AsSpan().SequenceEqual((byte[])row[i]!));
            else Check.Equal(expected, row[i]);
        }
    }

    private static object?[] Parameters(JsonNode test) => test["parameters"] switch
    {
        JsonArray list => [.. list.Select(Value)],
        JsonObject named => [.. named.Select(pair => (object)(pair.Key, Value(pair.Value)))],
        _ => [],
    };

    private static object? Value(JsonNode? cell) => cell switch
    {
        null => null,
        JsonValue value => value.TryGetValue(out long integer) ? integer : (string?)value,
        _ when cell["real"] is { } real => double.Parse((string)real!, CultureInfo.InvariantCulture),
        _ when cell["blob"] is { } blob => Bytes(cell, blob),
        _ => Encoding.UTF8.GetString(Bytes(cell, cell["text"]!)),
    };

    private static byte[] Bytes(JsonNode cell, JsonNode hex) =>
        Convert.FromHexString(new StringBuilder().Insert(0, (string)hex!, (int?)cell["repeat"] ?? 1).ToString());
}
