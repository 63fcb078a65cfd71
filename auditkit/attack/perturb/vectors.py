"""The paper's counter-fitted vectors, which TextAttack downloads."""

from collections.abc import Callable

from auditkit.errors import InputError, describe

# Maps a word and a count to that many neighbours with their cosines, the nearest first.
Neighbours = Callable[[str, int], list[tuple[str, float]]]


def counter_fitted() -> Neighbours:
    # The import takes seconds, and `auditkit edits` needs it for nothing else.
    from textattack.shared import WordEmbedding

    try:
        vectors = WordEmbedding.counterfitted_GLOVE_embedding()
    except Exception as error:
        raise InputError(
            "The counter-fitted vectors cannot be downloaded through TextAttack. Give a local file of neighbours or "
            f"vectors with --set attack.synonyms=FILE. ({describe(error)})"
        ) from error

    def neighbours(word: str, count: int) -> list[tuple[str, float]]:
        try:
            index = vectors.word2index(word)
        except KeyError:
            return []
        nearest = map(int, vectors.nearest_neighbours(index, count))
        return [(vectors.index2word(other), float(vectors.get_cos_sim(index, other))) for other in nearest]

    return neighbours
