namespace Tracespool.Client.Protocol;

/// <summary>The envelope of a reply. Its result is borrowed until the next reply is read.</summary>
internal readonly record struct Reply(Method Method, bool IsRefusal, ArraySegment<byte> Result)
{
    public static Reply Parse(ArraySegment<byte> message)
    {
        var reply = new Reply(default, false, ArraySegment<byte>.Empty);
        for (var fields = new Fields(message); fields.MoveNext();)
        {
            reply = fields.Number switch
            {
                3 => reply with { Method = (Method)fields.Integer },
                4 => reply with { Method = (Method)fields.Integer, IsRefusal = true },
                5 => throw new TraceConnectionException(fields.Text),
                203 or 1202 => reply with { Result = fields.Bytes },
                _ => reply,
            };
        }
        return reply;
    }

    /// <summary>Reads the result of <see cref="Method.Open"/>, and throws if the load failed.</summary>
    public LoadProgress AsProgress(out bool isLast)
    {
        LoadProgress progress = default;
        isLast = false;
        for (var fields = new Fields(Result); fields.MoveNext();)
        {
            switch (fields.Number)
            {
                case 2: throw new TraceException(fields.Text);
                case 3: progress = progress with { BytesRead = fields.Integer }; break;
                case 4: progress = progress with { BytesTotal = fields.Integer }; break;
                case 5: progress = progress with { ShareInTables = BitConverter.Int64BitsToDouble(fields.Integer) }; break;
                case 6: isLast = fields.Integer != 0; break;
            }
        }
        return progress;
    }
}
