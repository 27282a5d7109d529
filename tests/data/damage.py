"""What a bad disk does to a file."""


def flipped(content, place, bit=0):
    return content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :]


def damage(path):
    """One bit in the middle, which in a checkpoint is some tensor's."""
    content = path.read_bytes()
    path.write_bytes(flipped(content, len(content) // 2))
