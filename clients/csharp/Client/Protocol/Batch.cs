using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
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
        var (integersEnd, textsEnd) = DecodeIntegersAndTexts(_reply, types, _values, integers.Offset, texts.Offset);
        if (integersEnd > integers.Offset + integers.Count || textsEnd > texts.Offset + texts.Count) throw NoValue();
        if (types.AsSpan().ContainsAnyExcept((byte)CellType.Null, (byte)CellType.Integer, (byte)CellType.Text))
            DecodeOthers(types, reals, new Fields(batch));
        CellCount = types.Count;
    }

    /// <summary>
    /// Most of the client's time is spent here, so the loop makes no call, and may read past a field
    /// into the slack after the reply. It returns where it stopped, for the caller to check.
    /// </summary>
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    private static (int IntegersEnd, int TextsEnd) DecodeIntegersAndTexts(
        ReadOnlySpan<byte> reply, ReadOnlySpan<byte> types, Span<long> values, int integerAt, int textAt)
    {
        const int Step = 16;
        ref byte first = ref MemoryMarshal.GetReference(reply);
        int lastStart = reply.Length - Step;
        values = values.Slice(0, types.Length);
        for (int cell = 0; cell < types.Length; cell++)
        {
            if (types[cell] == (byte)CellType.Integer)
            {
                if (integerAt > lastStart) throw NoValue();
                values[cell] = ReadVarint(ref Unsafe.Add(ref first, (uint)integerAt), ref integerAt);
            }
            else if (types[cell] == (byte)CellType.Text)
            {
                int end = textAt;
                uint nuls;
                for (; ; end += Step)
                {
                    if (end > lastStart) throw NoValue();
                    nuls = Vector128.Equals(Vector128.LoadUnsafe(ref first, (uint)end), Vector128<byte>.Zero).ExtractMostSignificantBits();
                    if (nuls != 0) break;
                }
                end += BitOperations.TrailingZeroCount(nuls);
                values[cell] = Place(textAt, end - textAt);
                textAt = end + 1;
            }
        }
        return (integerAt, textAt);
    }

    /// <summary>Reads up to ten bytes, the first eight as one word, and adds the varint's size to <paramref name="at"/>.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static long ReadVarint(ref byte bytes, ref int at)
    {
        ulong word = Unsafe.ReadUnaligned<ulong>(ref bytes);
        if (!BitConverter.IsLittleEndian) word = BinaryPrimitives.ReverseEndianness(word);
        if ((word & 0x80) == 0)
        {
            at++;
            return (byte)word;
        }
        ulong ends = ~word & 0x8080808080808080;
        at += (BitOperations.TrailingZeroCount(ends) >> 3) + 1;
        word &= ends ^ (ends - 1);
        word = (word & 0x007f007f007f007f) | ((word >> 1) & 0x3f803f803f803f80);
        word = (word & 0x00003fff00003fff) | ((word >> 2) & 0x0fffc0000fffc000);
        word = (uint)word | (word >> 32 << 28);
        if (ends != 0) return (long)word;
        long ninth = Unsafe.Add(ref bytes, 8), hasTenth = ninth >> 7;
        at += (int)hasTenth;
        return (long)word | ((ninth & 0x7f) << 56) | ((Unsafe.Add(ref bytes, 9) & hasTenth) << 63);
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    private void DecodeOthers(ReadOnlySpan<byte> types, ReadOnlySpan<byte> reals, Fields blobs)
    {
        for (int cell = 0; cell < types.Length; cell++)
        {
            switch ((CellType)types[cell])
            {
                case CellType.Real:
                    if (!BinaryPrimitives.TryReadInt64LittleEndian(reals, out _values[cell])) throw NoValue();
                    reals = reals.Slice(sizeof(double));
                    break;
                case CellType.Blob: _values[cell] = NextBlob(ref blobs); break;
                case < CellType.Null or > CellType.Blob: throw UnknownType((CellType)types[cell]);
            }
        }
    }

    private static long NextBlob(ref Fields fields)
    {
        while (fields.MoveNext())
            if (fields.Number == 4) return Place(fields.Bytes.Offset, fields.Bytes.Count);
        throw NoValue();
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static long Place(int start, int size) => ((long)start << 32) | (uint)size;

    private static TraceConnectionException NoValue() => Fields.Malformed("a cell has no value");

    private static TraceConnectionException UnknownType(CellType type) => Fields.Malformed($"a cell has type {type}");
}
