"""Which trials stand for a long study."""

import zlib


def spread(length: int, most: int) -> list[int]:
    """One number from each equal stretch. The same ones stay chosen until the study has doubled."""
    stride = 1 << (max(length - 1, 0) // most).bit_length()
    # A fixed place in each stretch could meet the same particle every time.
    picks = (start + zlib.crc32(str(start).encode()) % stride for start in range(0, length, stride))
    return [number for number in picks if number < length]


def windows(length: int, most: int, width: int) -> list[int]:
    """Runs of consecutive numbers, in which particles can be seen to move, from the first to the last."""
    if length <= most:
        return list(range(length))
    width = min(width, most // 2)
    gaps = most // width - 1
    # A swarm changes fastest at first, so the early runs lie closer together.
    skipped = length - width * (gaps + 1)
    starts = (run * width + skipped * run**2 // gaps**2 for run in range(gaps + 1))
    return [start + offset for start in starts for offset in range(width)]
