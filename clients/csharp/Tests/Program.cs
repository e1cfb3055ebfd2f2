// tests/clients/csharp starts the servers, and runs this against them.
using System.Reflection;
using Tests;

return args switch
{
    ["cases", var address, var cases, var pidFile] => await Check.RunAsync(SharedCases.Read(address, cases, pidFile)),
    ["connection", var address] => await Check.RunAsync(MethodsOf(typeof(ConnectionTests), address)),
    ["rows", var address] => await Check.RunAsync(MethodsOf(typeof(RowTests), address)),
    ["try", var options, var sql, .. var addresses] => await Probes.TryAsync(options, sql, addresses),
    ["hold", var address] => await Probes.HoldAsync(address),
    _ => throw new ArgumentException("Run scripts/test csharp."),
};

// Each public method of a suite is a test, and gets a connection of its own.
static IEnumerable<(string, Func<Task>)> MethodsOf(Type suite, string address) =>
    suite.GetMethods(BindingFlags.Public | BindingFlags.Static).Select(test => (test.Name, (Func<Task>)(async () =>
    {
        await using var trace = await Tracespool.Client.TraceConnection.OpenAsync(address);
        object[] arguments = [trace, address];
        await (Task)test.Invoke(null, arguments[..test.GetParameters().Length])!;
    })));
