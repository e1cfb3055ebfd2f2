using System.Runtime.CompilerServices;
using System.Text;
using Tracespool.Client.Protocol;

namespace Tracespool.Client;

/// <summary>
/// A view of the current row of a result. Using it after the next has been asked for throws
/// <see cref="InvalidOperationException"/>: keep its values, or <see cref="ToArray"/>, instead.
/// A getter throws <see cref="InvalidCastException"/> if the cell holds another type.
/// </summary>
public readonly struct Row
{
    private readonly Cursor _cursor;
    private readonly Batch _batch;
    private readonly long _stamp;
    private readonly int _firstCell;

    internal Row(Cursor cursor) => (_cursor, _batch, _stamp, _firstCell) = (cursor, cursor.Batch, cursor.Stamp, cursor.FirstCell);

    /// <summary>The names of the columns.</summary>
    public IReadOnlyList<string> Columns => _batch.Columns;

    /// <summary>A cell as a <see cref="long"/>, <see cref="double"/>, string, array of bytes or null.</summary>
    public object? this[int column] => GetCellType(column) switch
    {
        CellType.Integer => GetInt64(column),
        CellType.Real => GetDouble(column),
        CellType.Text => GetString(column),
        CellType.Blob => GetSpan(column).ToArray(),
        _ => null,
    };

    /// <inheritdoc cref="this[int]"/>
    public object? this[string column] => this[GetOrdinal(column)];

    /// <summary>The number of the first column with that name.</summary>
    public int GetOrdinal(string column) => _cursor.OrdinalOf(column);

    /// <summary>What a cell holds.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public CellType GetCellType(int column) => _batch.TypeOf(CellOf(column));

    /// <summary>Whether a cell is NULL.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool IsNull(int column) => GetCellType(column) == CellType.Null;

    /// <summary>An integer.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public long GetInt64(int column)
    {
        int cell = CellOf(column);
        return _batch.TypeOf(cell) == CellType.Integer ? _batch.BitsOf(cell) : throw Mismatch(column, "an integer");
    }

    /// <summary>A real number, or the nearest one to an integer.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public double GetDouble(int column)
    {
        int cell = CellOf(column);
        return _batch.TypeOf(cell) switch
        {
            CellType.Real => BitConverter.Int64BitsToDouble(_batch.BitsOf(cell)),
            CellType.Integer => _batch.BitsOf(cell),
            _ => throw Mismatch(column, "a number"),
        };
    }

    /// <summary>Text, or null for NULL. Invalid UTF-8 becomes U+FFFD.</summary>
    public string? GetString(int column) => GetCellType(column) switch
    {
        CellType.Text => Encoding.UTF8.GetString(GetSpan(column)),
        CellType.Null => null,
        _ => throw Mismatch(column, "text"),
    };

    /// <summary>The bytes of a blob or of UTF-8 text, not copied. The next row may overwrite them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> GetSpan(int column)
    {
        int cell = CellOf(column);
        return _batch.TypeOf(cell) >= CellType.Text ? _batch.BytesOf(cell) : throw Mismatch(column, "text or a blob");
    }

    /// <summary>
    /// A cell as a <see cref="long"/>, <see cref="int"/>, <see cref="double"/> or <see cref="bool"/>,
    /// a nullable one of those, a string or an array of bytes. Nothing is boxed.
    /// </summary>
    /// <exception cref="OverflowException">The integer does not fit an <see cref="int"/>.</exception>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)] // Unoptimised, the test for null boxes.
    public T? Get<T>(int column)
    {
        if (default(T) is null && IsNull(column)) return default;
        if (Is<T, long>()) return As<T, long>(GetInt64(column));
        if (Is<T, int>()) return As<T, int>(checked((int)GetInt64(column)));
        if (Is<T, double>()) return As<T, double>(GetDouble(column));
        if (Is<T, bool>()) return As<T, bool>(GetInt64(column) != 0);
        if (typeof(T) == typeof(byte[])) return (T)(object)GetSpan(column).ToArray();
        return this[column] is T value ? value : throw Mismatch(column, typeof(T).Name);
    }

    /// <inheritdoc cref="Get{T}(int)"/>
    public T? Get<T>(string column) => Get<T>(GetOrdinal(column));

    /// <summary>Copies every cell, as the indexer does.</summary>
    public object?[] ToArray()
    {
        object?[] cells = new object?[_cursor.ColumnCount];
        for (int column = 0; column < cells.Length; column++) cells[column] = this[column];
        return cells;
    }

    private static bool Is<T, TValue>() where TValue : struct => typeof(T) == typeof(TValue) || typeof(T) == typeof(TValue?);

    // A cast through object would box.
    private static T As<T, TValue>(TValue value) where TValue : struct
    {
        TValue? nullable = value;
        return typeof(T) == typeof(TValue) ? Unsafe.As<TValue, T>(ref value) : Unsafe.As<TValue?, T>(ref nullable);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private int CellOf(int column) =>
        _stamp == _cursor.Stamp && (uint)column < (uint)_cursor.ColumnCount ? _firstCell + column : throw NoCell(column);

    private Exception NoCell(int column) => _stamp == _cursor.Stamp
        ? _cursor.NoSuchColumn(column)
        : new InvalidOperationException("The result has moved past this row. To keep a row, copy it with ToArray().");

    private InvalidCastException Mismatch(int column, string wanted) =>
        new($"Column '{Columns[column]}' holds {GetCellType(column)} in this row, not {wanted}.");
}
