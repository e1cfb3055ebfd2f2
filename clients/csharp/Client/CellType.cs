using System.Diagnostics.CodeAnalysis;

namespace Tracespool.Client;

/// <summary>What a cell holds. As in SQLite, the cells of one column may differ.</summary>
[SuppressMessage("Naming", "CA1720", Justification = "These are the names that SQL uses.")]
public enum CellType : byte
{
    /// <summary>NULL.</summary>
    Null = 1,

    /// <summary>A <see cref="long"/>.</summary>
    Integer = 2,

    /// <summary>A <see cref="double"/>.</summary>
    Real = 3,

    /// <summary>Text, which is usually valid UTF-8.</summary>
    Text = 4,

    /// <summary>Bytes.</summary>
    Blob = 5,
}
