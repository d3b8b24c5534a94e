"""Laying token sequences out for a forward pass, with little padding and no prefix read twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

type Tokens = tuple[int, ...]


def by_length(sequences: Sequence[Tokens], budget: int) -> Iterator[list[int]]:
    """Indices in batches of similar length, each at most `budget` tokens once padded (or one sequence)."""
    batch: list[int] = []
    for index in sorted(range(len(sequences)), key=lambda index: len(sequences[index])):
        if batch and (len(batch) + 1) * len(sequences[index]) > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


@dataclass
class PrefixTree:
    """Sequences in one row of tokens, where a shared prefix stands once.

    `paths[i]` lists the places in the row of the sequence with index `i`. A token may attend to
    those before it on its path, which gives it the keys and values that it would have had alone.
    The first `kept` tokens begin the sequence read just before this tree, so theirs are known.
    """

    kept: int
    tokens: list[int]
    positions: list[int]
    paths: dict[int, list[int]] = field(default_factory=dict)


def prefix_trees(sequences: Sequence[Tokens], budget: int, previous: Tokens = ()) -> Iterator[PrefixTree]:
    """Trees that each have at most `budget` new tokens, or one sequence."""
    tree = None
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = _shared_length(previous, sequence[:-1])
        if tree and len(tree.tokens) - tree.kept + len(sequence) - shared > budget:
            yield tree
            tree = None
        if tree is None:
            tree = PrefixTree(shared, list(sequence[:shared]), list(range(shared)))
            path = list(range(shared))
        path = path[:shared] + list(range(len(tree.tokens), len(tree.tokens) + len(sequence) - shared))
        tree.tokens += sequence[shared:]
        tree.positions += range(shared, len(sequence))
        tree.paths[index] = path
        previous = sequence
    if tree:
        yield tree


def _shared_length(first: Tokens, second: Tokens) -> int:
    differences = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
