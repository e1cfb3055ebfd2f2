using System.Buffers.Binary;
using System.Text;

namespace Tracespool.Client.Protocol;

/// <summary>Walks the fields of one protobuf message, without copying.</summary>
internal struct Fields(ArraySegment<byte> message)
{
    private ArraySegment<byte> _rest = message;

    public int Number { get; private set; }

    /// <summary>Of a varint, or the bits of a fixed-size value.</summary>
    public long Integer { get; private set; }

    public ArraySegment<byte> Bytes { get; private set; }

    public readonly string Text => Encoding.UTF8.GetString(Bytes);

    public static TraceConnectionException Malformed(string fault) =>
        new($"The daemon's reply is malformed: {fault}.");

    /// <summary>False if <paramref name="bytes"/> end before the varint does.</summary>
    public static bool TryReadVarint(ReadOnlySpan<byte> bytes, out long value, out int size)
    {
        for (value = size = 0; size < bytes.Length;)
        {
            value |= (long)(bytes[size] & 0x7f) << (7 * size);
            if (bytes[size++] < 0x80) return true;
            if (size == 10) throw Malformed("a number is too long");
        }
        return false;
    }

    public bool MoveNext()
    {
        if (_rest.Count == 0) return false;
        long tag = TakeVarint();
        (Number, Integer, Bytes) = ((int)(tag >> 3), 0, ArraySegment<byte>.Empty);
        switch (tag & 7)
        {
            case 0: Integer = TakeVarint(); break;
            case 1: Integer = BinaryPrimitives.ReadInt64LittleEndian(Take(8)); break;
            case 2: Bytes = Take(TakeVarint()); break;
            case 5: Integer = BinaryPrimitives.ReadUInt32LittleEndian(Take(4)); break;
            default: throw Malformed($"a field has wire type {tag & 7}");
        }
        return true;
    }

    private long TakeVarint()
    {
        if (!TryReadVarint(_rest, out long value, out int size)) throw Malformed("a number is cut short");
        _rest = _rest[size..];
        return value;
    }

    private ArraySegment<byte> Take(long size)
    {
        if ((ulong)size > (ulong)_rest.Count) throw Malformed("a field is cut short");
        var taken = _rest[..(int)size];
        _rest = _rest[(int)size..];
        return taken;
    }
}
