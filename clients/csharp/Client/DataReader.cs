using System.Collections;
using System.Data;
using System.Data.Common;
using Tracespool.Client.Protocol;

namespace Tracespool.Client;

/// <summary>A cursor as ADO.NET sees it. SQLite has no column types, so the first batch's stand in.</summary>
internal sealed class DataReader(Cursor cursor, bool hasRows) : DbDataReader
{
    private readonly CellType?[] _types = [.. Enumerable.Range(0, cursor.ColumnCount).Select(i => SharedType(cursor.Batch, i))];
    private bool _isOnRow, _isClosed, _hasGivenSchema;

    public override int FieldCount => _types.Length;

    public override bool HasRows => hasRows;

    public override bool IsClosed => _isClosed;

    public override int Depth => 0;

    public override int RecordsAffected => -1;

    private Row Current => _isOnRow ? cursor.Current : throw new InvalidOperationException("The reader is not on a row.");

    public override object this[int ordinal] => GetValue(ordinal);

    public override object this[string name] => GetValue(GetOrdinal(name));

    public override bool Read()
    {
        ValueTask<bool> step = Step(CancellationToken.None);
        return _isOnRow = step.IsCompletedSuccessfully ? step.Result : step.AsTask().GetAwaiter().GetResult();
    }

    public override async Task<bool> ReadAsync(CancellationToken cancellationToken) =>
        _isOnRow = await Step(cancellationToken).ConfigureAwait(false);

    public override bool NextResult()
    {
        _isOnRow = false;
        cursor.Close();
        return false;
    }

    public override void Close()
    {
        _isClosed = true;
        NextResult();
    }

    public override string GetName(int ordinal) => cursor.Batch.Columns[Checked(ordinal)];

    public override int GetOrdinal(string name) => cursor.OrdinalOf(name);

    public override string GetDataTypeName(int ordinal) => _types[Checked(ordinal)]?.ToString().ToUpperInvariant() ?? "ANY";

    public override Type GetFieldType(int ordinal) => _types[Checked(ordinal)] switch
    {
        CellType.Integer => typeof(long),
        CellType.Real => typeof(double),
        CellType.Text => typeof(string),
        CellType.Blob => typeof(byte[]),
        _ => typeof(object),
    };

    public override DataTable GetSchemaTable()
    {
        var schema = new DataTable("SchemaTable");
        schema.Columns.Add(SchemaTableColumn.ColumnName, typeof(string));
        schema.Columns.Add(SchemaTableColumn.ColumnOrdinal, typeof(int));
        schema.Columns.Add(SchemaTableColumn.ColumnSize, typeof(int));
        schema.Columns.Add(SchemaTableColumn.DataType, typeof(Type));
        schema.Columns.Add(SchemaTableColumn.AllowDBNull, typeof(bool));
        for (int i = 0; i < FieldCount; i++) schema.Rows.Add(GetName(i), i, -1, GetFieldType(i), true);
        _hasGivenSchema = true;
        return schema;
    }

    public override bool IsDBNull(int ordinal) => Current.IsNull(ordinal);

    public override object GetValue(int ordinal) => Current[ordinal] ?? DBNull.Value;

    public override int GetValues(object[] values)
    {
        int count = Math.Min(values.Length, FieldCount);
        for (int i = 0; i < count; i++)
        {
            // A DataTable would silently round 2.5 to fit a column of integers.
            if (_hasGivenSchema && _types[i] is { } stated && !IsDBNull(i) && Current.GetCellType(i) != stated)
            {
                throw new InvalidCastException(
                    $"Column '{GetName(i)}' began as {stated}, and now holds {Current.GetCellType(i)}: give it one type with CAST.");
            }
            values[i] = GetValue(i);
        }
        return count;
    }

    public override T GetFieldValue<T>(int ordinal) => typeof(T).IsValueType
        ? Current.Get<T>(ordinal)!
        : Current.Get<T>(ordinal) ?? base.GetFieldValue<T>(ordinal);

    public override long GetInt64(int ordinal) => Current.GetInt64(ordinal);

    public override int GetInt32(int ordinal) => checked((int)GetInt64(ordinal));

    public override short GetInt16(int ordinal) => checked((short)GetInt64(ordinal));

    public override byte GetByte(int ordinal) => checked((byte)GetInt64(ordinal));

    public override bool GetBoolean(int ordinal) => GetInt64(ordinal) != 0;

    public override double GetDouble(int ordinal) => Current.GetDouble(ordinal);

    public override float GetFloat(int ordinal) => (float)GetDouble(ordinal);

    public override decimal GetDecimal(int ordinal) =>
        Current.GetCellType(ordinal) == CellType.Integer ? GetInt64(ordinal) : (decimal)GetDouble(ordinal);

    public override string GetString(int ordinal) =>
        Current.GetString(ordinal) ?? throw new InvalidCastException($"Column '{GetName(ordinal)}' is NULL in this row.");

    public override char GetChar(int ordinal) => char.Parse(GetString(ordinal));

    public override Guid GetGuid(int ordinal) => Guid.Parse(GetString(ordinal));

    public override DateTime GetDateTime(int ordinal) =>
        DateTime.Parse(GetString(ordinal), System.Globalization.CultureInfo.InvariantCulture);

    public override long GetBytes(int ordinal, long dataOffset, byte[]? buffer, int bufferOffset, int length) =>
        CopyPart(Current.GetSpan(ordinal), dataOffset, buffer, bufferOffset, length);

    public override long GetChars(int ordinal, long dataOffset, char[]? buffer, int bufferOffset, int length) =>
        CopyPart(GetString(ordinal), dataOffset, buffer, bufferOffset, length);

    public override IEnumerator GetEnumerator() => new DbEnumerator(this);

    private static int CopyPart<T>(ReadOnlySpan<T> whole, long offset, T[]? buffer, int bufferOffset, int length)
    {
        if (buffer is null) return whole.Length;
        ReadOnlySpan<T> rest = whole[(int)Math.Min(offset, whole.Length)..];
        int count = Math.Min(length, rest.Length);
        rest[..count].CopyTo(buffer.AsSpan(bufferOffset));
        return count;
    }

    /// <summary>Null if the column's cells differ, or are all NULL.</summary>
    private static CellType? SharedType(Batch batch, int column)
    {
        CellType? shared = null;
        for (int cell = column; cell < batch.CellCount; cell += batch.Columns.Count)
        {
            CellType type = batch.TypeOf(cell);
            if (type != CellType.Null && type != (shared ??= type)) return null;
        }
        return shared;
    }

    private int Checked(int ordinal) => (uint)ordinal < FieldCount ? ordinal : throw cursor.NoSuchColumn(ordinal);

    private ValueTask<bool> Step(CancellationToken cancellationToken)
    {
        ObjectDisposedException.ThrowIf(_isClosed, this);
        _isOnRow = false;
        return cursor.MoveNextAsync(cancellationToken);
    }
}
