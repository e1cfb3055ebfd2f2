namespace Tracespool.Client.Protocol;

/// <summary>Cuts a stream into replies, in one buffer that grows to hold the largest.</summary>
internal sealed class ReplyReader
{
    private const byte FrameTag = 0x0A;
    private const int SizeLimit = 257 << 20; // The daemon's largest row, and its envelope.

    // Small, since what follows a reply has to be moved. It is also the slack that Batch needs.
    private const int ReadAhead = 4096;

    private byte[] _buffer = new byte[4 * ReadAhead];
    private int _start, _end;

    /// <summary>Forgets what was read ahead, before a change of stream.</summary>
    public void Clear() => _start = _end = 0;

    /// <exception cref="EndOfStreamException">The stream ended before a whole reply.</exception>
    public async Task<Reply> ReadAsync(Stream stream, CancellationToken cancellationToken)
    {
        _buffer.AsSpan(_start.._end).CopyTo(_buffer);
        (_start, _end) = (0, _end - _start);
        int head, size;
        while (!TryMeasure(out head, out size) || _end < head + size)
        {
            int wanted = head + size + ReadAhead;
            if (wanted > _buffer.Length) Array.Resize(ref _buffer, wanted + (wanted / 4));
            int count = await stream.ReadAsync(_buffer.AsMemory(_end..wanted), cancellationToken).ConfigureAwait(false);
            _end += count > 0 ? count : throw new EndOfStreamException("The replies ended early.");
        }
        _start = head + size;
        return Reply.Parse(new(_buffer, head, size));
    }

    private bool TryMeasure(out int head, out int size)
    {
        head = size = 0;
        if (_end == 0) return false;
        if (_buffer[0] != FrameTag) throw Foreign();
        if (!Fields.TryReadVarint(_buffer.AsSpan(1.._end), out long length, out int lengthSize)) return false;
        if ((ulong)length > SizeLimit) throw Fields.Malformed($"it is larger than {SizeLimit >> 20} MiB");
        (head, size) = (1 + lengthSize, (int)length);
        return true;
    }

    // Such as a proxy's login page, or the greeting of a shell on the ssh host.
    private TraceConnectionException Foreign() =>
        new("Something other than the daemon answered: " +
            System.Text.Encoding.UTF8.GetString(_buffer, 0, Math.Min(_end, 200)));
}
