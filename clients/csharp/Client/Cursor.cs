using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using Tracespool.Client.Protocol;
using Tracespool.Client.Transports;

namespace Tracespool.Client;

/// <summary>
/// A query's place in its result. It holds the connection from its start until it has passed the
/// last row, failed or been disposed, since its rows lie in the transport's buffer.
/// </summary>
/// <remarks>
/// Written out and not as an iterator method, so that a step within a batch is a few instructions.
/// </remarks>
internal sealed class Cursor(
    TraceConnection connection, byte[] request, CancellationToken cancellation, CancellationToken enumeration = default)
    : IAsyncEnumerator<Row>
{
    private readonly Dictionary<string, int> _ordinals = [];
    private ITransport? _transport;
    private ExceptionDispatchInfo? _failure;
    private bool _hasEnded;
    private int _nextCell, _endCell;

    public Batch Batch { get; } = new();

    public int ColumnCount { get; private set; }

    /// <summary>Of the current row.</summary>
    public int FirstCell => _nextCell - ColumnCount;

    /// <summary>Changes at every step, so that a row can tell when it has been left behind.</summary>
    public long Stamp { get; private set; }

    public Row Current => new(this);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ValueTask<bool> MoveNextAsync() => MoveNextAsync(enumeration);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ValueTask<bool> MoveNextAsync(CancellationToken cancellationToken)
    {
        Stamp++;
        if (_nextCell >= _endCell || cancellationToken.IsCancellationRequested || cancellation.IsCancellationRequested)
            return new(MoveToNextBatchAsync(cancellationToken));
        _nextCell += ColumnCount;
        return new(true);
    }

    /// <summary>Starts the query if need be, and waits for more rows. False at the end of the result.</summary>
    public async Task<bool> FetchAsync(CancellationToken cancellationToken)
    {
        _failure?.Throw();
        if (_hasEnded) return false;
        using var either = CancellationTokenSource.CreateLinkedTokenSource(cancellation, cancellationToken);
        try
        {
            if (await LoadRowsAsync(either.Token).ConfigureAwait(false)) return true;
        }
        catch (Exception e)
        {
            _failure = ExceptionDispatchInfo.Capture(e is OperationCanceledException
                ? new OperationCanceledException(cancellation.IsCancellationRequested ? cancellation : cancellationToken)
                : e);
        }
        Close();
        _failure?.Throw();
        return false;
    }

    /// <summary>The first column of that name, preferring one in the same case.</summary>
    public int OrdinalOf(string name) => _ordinals.TryGetValue(name, out int ordinal) ? ordinal : _ordinals[name] = Find(name);

#pragma warning disable CA2201 // IDataRecord prescribes this exception.
    public IndexOutOfRangeException NoSuchColumn(object column) =>
        new($"There is no column {column} in ({string.Join(", ", Batch.Columns)}).");
#pragma warning restore CA2201

    public void Close()
    {
        Stamp++;
        (_hasEnded, _endCell) = (true, 0);
        if (_transport is null) return;
        _transport.Abandon();
        _transport = null;
        connection.Release();
    }

    public ValueTask DisposeAsync()
    {
        Close();
        return ValueTask.CompletedTask;
    }

    private int Find(string name)
    {
        int ordinal = Batch.Columns.IndexOf(name);
        if (ordinal < 0) ordinal = Batch.Columns.FindIndex(column => column.Equals(name, StringComparison.OrdinalIgnoreCase));
        return ordinal >= 0 ? ordinal : throw NoSuchColumn($"'{name}'");
    }

    private async Task<bool> MoveToNextBatchAsync(CancellationToken cancellationToken)
    {
        if (!await FetchAsync(cancellationToken).ConfigureAwait(false)) return false;
        _nextCell = ColumnCount;
        return true;
    }

    private async Task<bool> LoadRowsAsync(CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        if (_transport is null)
        {
            _transport = connection.Acquire();
            await _transport.SendAsync(request, cancellationToken).ConfigureAwait(false);
        }
        while (!Batch.IsLast)
        {
            Reply reply = await _transport.ReceiveAsync(cancellationToken).ConfigureAwait(false);
            if (reply is not { Method: Method.Query, IsRefusal: false }) throw Fields.Malformed("it is not a query's result");
            Batch.Load(reply.Result);
            (ColumnCount, _nextCell, _endCell) = (Batch.Columns.Count, 0, Batch.CellCount);
            if (Batch.IsLast) await _transport.FinishAsync(cancellationToken).ConfigureAwait(false);
            if (Batch.CellCount > 0) return true;
        }
        return Batch.Error is null ? false : throw new TraceException(Batch.Error);
    }
}
