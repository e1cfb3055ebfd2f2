using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;

namespace Tracespool.Client.Protocol;

/// <summary>
/// One reply of a query, with direct access to its cells. Each cell gets eight bytes: an integer,
/// the bits of a double, or the place of text or a blob in the reply, which is not copied.
/// </summary>
internal sealed class Batch
{
    private byte[] _reply = [];
    private int _typesStart;
    private long[] _values = [];

    /// <summary>Only the first reply has them.</summary>
    public List<string> Columns { get; } = [];

    public int CellCount { get; private set; }

    public bool IsLast { get; private set; }

    public string? Error { get; private set; }

    public CellType TypeOf(int cell) => (CellType)_reply[_typesStart + cell];

    public long BitsOf(int cell) => _values[cell];

    public ReadOnlySpan<byte> BytesOf(int cell) => new(_reply, (int)(_values[cell] >> 32), (int)_values[cell]);

    public void Load(ArraySegment<byte> result)
    {
        CellCount = 0;
        for (var fields = new Fields(result); fields.MoveNext();)
        {
            switch (fields.Number)
            {
                case 1: Columns.Add(fields.Text); break;
                case 2 when fields.Bytes.Count > 0: Error = fields.Text; break;
                case 3 when CellCount > 0: throw Fields.Malformed("it has two batches");
                case 3: LoadCells(fields.Bytes); break;
            }
        }
        IsLast |= Error is not null;
        if ((Columns.Count == 0 ? CellCount : CellCount % Columns.Count) != 0)
            throw Fields.Malformed("a batch ends inside a row");
    }

    private void LoadCells(ArraySegment<byte> batch)
    {
        ArraySegment<byte> types = default, integers = default, reals = default, texts = default;
        for (var fields = new Fields(batch); fields.MoveNext();)
        {
            switch (fields.Number)
            {
                case 1: types = fields.Bytes; break;
                case 2: integers = fields.Bytes; break;
                case 3: reals = fields.Bytes; break;
                case 5: texts = fields.Bytes; break;
                case 6: IsLast = fields.Integer != 0; break;
            }
        }
        if (_values.Length < types.Count) _values = new long[BitOperations.RoundUpToPowerOf2((uint)types.Count)];
        (_reply, _typesStart) = (batch.Array!, types.Offset);
        Decode(types, integers, reals, texts, texts.Offset, new Fields(batch));
        CellCount = types.Count;
    }

    // Most results are over before the JIT would have come back to optimise this.
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void Decode(
        ReadOnlySpan<byte> types, ReadOnlySpan<byte> integers, ReadOnlySpan<byte> reals, ReadOnlySpan<byte> texts,
        int textsStart, Fields blobs)
    {
        Span<long> values = _values.AsSpan(0, types.Length);
        int integerAt = 0, realAt = 0, textAt = 0;
        for (int cell = 0; cell < types.Length; cell++)
        {
            var type = (CellType)types[cell];
            if (type == CellType.Integer)
            {
                (values[cell], int size) = ReadVarint(integers[integerAt..]);
                integerAt += size;
            }
            else if (type == CellType.Text)
            {
                int size = MeasureText(texts[textAt..]);
                values[cell] = Place(textsStart + textAt, size);
                textAt += size + 1;
            }
            else if (type == CellType.Real)
            {
                if (!BinaryPrimitives.TryReadInt64LittleEndian(reals[realAt..], out values[cell])) throw NoValue();
                realAt += sizeof(double);
            }
            else if (type != CellType.Null)
            {
                values[cell] = type == CellType.Blob ? NextBlob(ref blobs) : throw UnknownType(type);
            }
        }
    }

    /// <summary>Up to eight bytes are read as one word, with no branch on their number.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static (long Value, int Size) ReadVarint(ReadOnlySpan<byte> bytes)
    {
        if (!BinaryPrimitives.TryReadUInt64LittleEndian(bytes, out ulong word)) return ReadLongVarint(bytes);
        ulong ends = ~word & 0x8080808080808080;
        if (ends == 0) return ReadLongVarint(bytes);
        word &= ends ^ (ends - 1);
        word = (word & 0x007f007f007f007f) | ((word & 0x7f007f007f007f00) >> 1);
        word = (word & 0x00003fff00003fff) | ((word & 0x3fff00003fff0000) >> 2);
        word = (word & 0x000000000fffffff) | ((word & 0x0fffffff00000000) >> 4);
        return ((long)word, (BitOperations.TrailingZeroCount(ends) + 1) >> 3);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (long Value, int Size) ReadLongVarint(ReadOnlySpan<byte> bytes) =>
        Fields.TryReadVarint(bytes, out long value, out int size) ? (value, size) : throw NoValue();

    /// <summary>Most text is short, and its end is found without a call.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int MeasureText(ReadOnlySpan<byte> bytes)
    {
        if (bytes.Length >= Vector128<byte>.Count)
        {
            uint ends = Vector128.Equals(Vector128.Create(bytes), Vector128<byte>.Zero).ExtractMostSignificantBits();
            if (ends != 0) return BitOperations.TrailingZeroCount(ends);
        }
        int size = bytes.IndexOf((byte)0);
        return size >= 0 ? size : throw NoValue();
    }

    private static long NextBlob(ref Fields fields)
    {
        while (fields.MoveNext())
            if (fields.Number == 4) return Place(fields.Bytes.Offset, fields.Bytes.Count);
        throw NoValue();
    }

    private static long Place(int start, int size) => ((long)start << 32) | (uint)size;

    private static TraceConnectionException NoValue() => Fields.Malformed("a cell has no value");

    private static TraceConnectionException UnknownType(CellType type) => Fields.Malformed($"a cell has type {type}");
}
