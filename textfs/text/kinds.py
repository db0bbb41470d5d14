"""What a token is, as bits of one number, so that arrays can hold it."""

TERM = 1 << 0
PAIRS = 1 << 1  # fit for a phrase
NEGATES = 1 << 2  # starts a phrase even in a long text
HEADS = 1 << 3  # starts a forced phrase
ASCII = 1 << 4
SPACE = 1 << 5
DENIES = 1 << 6  # hides the next word
DEGREE = 1 << 7  # may stand between a denial and its word
JOINED = 1 << 8  # a denial and its word in one, whose later characters do not count
HIDDEN = 1 << 9  # none of its characters count
NEGATED = 1 << 10  # fit only to end a phrase
SPLITS = 1 << 11  # to be cut up; it is the highest

SKIPPED = HIDDEN | DEGREE
