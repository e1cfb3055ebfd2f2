using System.Data.Common;

namespace Tracespool.Client;

/// <summary>The daemon refused a request or a query failed. The message is the daemon's own.</summary>
public class TraceException(string message, Exception? innerException = null)
    : DbException(message, innerException);

/// <summary>The daemon could not be started or reached, or the connection to it was lost.</summary>
public sealed class TraceConnectionException(string message, Exception? innerException = null)
    : TraceException(message, innerException);
