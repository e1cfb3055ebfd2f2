using System.Buffers.Binary;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Text;

namespace Tracespool.Client.Protocol;

internal enum Method
{
    Query = 3,
    Restore = 7,
    Cancel = 1000,
    Open = 1002,
}

/// <summary>Encodes requests as frames. The field numbers are those of protos/rpc.proto.</summary>
internal static class Request
{
    private const int SizeLimit = 64 << 20;
    private static readonly UTF8Encoding StrictUtf8 = new(false, throwOnInvalidBytes: true);

    public static byte[] Of(Method method) => Frame(method, []);

    public static byte[] Query(string sql, IReadOnlyList<object?> parameters)
    {
        List<byte> args = [.. Text(1, sql)];
        foreach (object? parameter in parameters) args.AddRange(Bytes(1000, Parameter(parameter)));
        byte[] frame = Frame(Method.Query, Bytes(103, [.. args]));
        // The daemon would answer a larger one by hanging up.
        return frame.Length <= SizeLimit
            ? frame
            : throw new ArgumentException($"A query and its parameters may not exceed {SizeLimit >> 20} MiB.");
    }

    private static byte[] Frame(Method method, byte[] args) => Bytes(1, [.. Integer(2, (long)method), .. args]);

    private static byte[] Parameter(object? parameter) =>
        parameter is ITuple and [string name, var value] ? [.. Text(1, name), .. Value(value)] : Value(parameter);

    private static byte[] Value(object? value) => value switch
    {
        null or DBNull => [],
        long or int or short or sbyte or ulong or uint or ushort or byte or bool or Enum =>
            Integer(2, Convert.ToInt64(value, CultureInfo.InvariantCulture)),
        double real => Real(3, real),
        float real => Real(3, real),
        string text => Text(4, text),
        byte[] blob => Bytes(5, blob),
        ReadOnlyMemory<byte> blob => Bytes(5, blob.Span),
        _ => throw new ArgumentException(
            $"A parameter cannot be a {value.GetType()}: pass an integer, a double, a string, bytes or null."),
    };

    private static byte[] Integer(int field, long value) => [.. Varint(field << 3), .. Varint(value)];

    private static byte[] Real(int field, double value)
    {
        byte[] bits = new byte[sizeof(double)];
        BinaryPrimitives.WriteDoubleLittleEndian(bits, value);
        return [.. Varint((field << 3) | 1), .. bits];
    }

    private static byte[] Text(int field, string value) => Bytes(field, StrictUtf8.GetBytes(value));

    private static byte[] Bytes(int field, ReadOnlySpan<byte> value) =>
        [.. Varint((field << 3) | 2), .. Varint(value.Length), .. value];

    private static byte[] Varint(long value)
    {
        List<byte> bytes = [];
        for (; (ulong)value >= 0x80; value >>>= 7) bytes.Add((byte)(value | 0x80));
        return [.. bytes, (byte)value];
    }
}
