using System.Runtime.CompilerServices;
using System.Text.Json;
using Tracespool.Client;

namespace Tests;

internal static class Check
{
    public const string Counting = "WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c";

    /// <summary>It gives a few rows, and then no more, and never ends.</summary>
    public const string Silent = Counting + " WHERE n < 2000";

    public static async Task<int> RunAsync(IEnumerable<(string Name, Func<Task> Run)> tests)
    {
        int passed = 0, failed = 0;
        foreach (var (name, run) in tests)
        {
            try
            {
                await run().WaitAsync(TimeSpan.FromSeconds(60));
                passed++;
            }
            catch (Exception e)
            {
                Console.WriteLine($"FAILED {name}: {e}");
                failed++;
            }
        }
        Console.WriteLine($"{passed} passed, {failed} failed");
        return passed > 0 && failed == 0 ? 0 : 1;
    }

    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds) throw new CheckException(claim);
    }

    /// <summary>Compares arrays by their elements, and elements by type and value.</summary>
    public static void Equal(object? expected, object? actual)
    {
        if (!System.Collections.StructuralComparisons.StructuralEqualityComparer.Equals(expected, actual))
            throw new CheckException($"expected {Show(expected)}, but got {Show(actual)}");
    }

    public static void Throws<T>(Func<object?> action, string words = "") where T : Exception =>
        ThrowsAsync<T>(() => Task.FromResult(action()), words).GetAwaiter().GetResult();

    public static async Task<T> ThrowsAsync<T>(Func<Task> action, string words = "") where T : Exception
    {
        try
        {
            await action();
        }
        catch (T e) when (e.GetType() == typeof(T) && e.Message.Contains(words))
        {
            return e;
        }
        throw new CheckException($"expected {typeof(T).Name}");
    }

    public static async Task<object?[][]> RowsAsync(this TraceConnection trace, string sql, object?[]? parameters = null)
    {
        List<object?[]> rows = [];
        await foreach (Row row in trace.QueryAsync(sql, parameters)) rows.Add(row.ToArray());
        return [.. rows];
    }

    public static async Task IsUsableAsync(TraceConnection trace) => Equal(42L, (await trace.RowsAsync("SELECT 42")).Single()[0]);

    private static string Show(object? value) => $"{value?.GetType().Name} {JsonSerializer.Serialize(value)}";

    private sealed class CheckException(string message) : Exception(message);
}
