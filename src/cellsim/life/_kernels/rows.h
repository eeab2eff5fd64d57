/* Template: step the stored rows of a board. See layout.h. Pointers are to a row's west ghost. */

/* Each lane's last real cell, in the words from `word` on. */
INLINE vec FN(last_cells)(const Layout *layout, const uint64_t *row, int word) {
    const uint64_t *last = row + layout->depth * SLICE + word;
    if (!layout->uneven) return FN(load)(last);
    return FN(choose)(FN(load)(layout->whole + word), FN(load)(last), FN(load)(last - SLICE));
}

/* Bring one plane's ghosts and repeats up to date. */
INLINE void FN(close_plane)(const Layout *layout, uint64_t *row) {
    const ptrdiff_t depth = layout->depth;
    UNROLLED for (int word = 0; word < SLICE; word += WORDS) {
        vec first = FN(load)(row + SLICE + word), last = FN(last_cells)(layout, row, word);
        vec west = last, east = first;
        if (layout->arrangement == BANDED && depth > 1) {
            west = last << 1 | last >> 63;
            east = first >> 1 | first << 63;
        } else if (layout->arrangement == BANDED) {
            first &= FN(load)(layout->whole + word);
            FN(store)(row + SLICE + word, first);
            west = first << 1 | first >> (layout->strips - 1);
            east = first >> 1 | first << (layout->strips - 1);
        } else if (layout->arrangement == WIDE) {
            const vec before = FN(last_cells)(layout, row, (word + SLICE - WORDS) % SLICE);
            const vec after = FN(load)(row + SLICE + (word + WORDS) % SLICE);
            west = last << 1 | FN(one_word_back)(before, last) >> 63;
            east = first >> 1 | FN(one_word_on)(first, after) << 63;
        }
        east &= FN(load)(layout->has_east + word);
        FN(store)(row + word, west & FN(load)(layout->has_west + word));
        FN(store)(row + (depth + 1) * SLICE + word, east);
        if (layout->uneven) {
            const vec whole = FN(load)(layout->whole + word);
            FN(store)(row + depth * SLICE + word, FN(choose)(whole, last, east));
        }
    }
}

static TARGET void FN(close_row)(const Layout *layout, uint64_t *row) {
    for (int plane = 0; plane < layout->planes; plane++)
        FN(close_plane)(layout, row + plane * layout->plane_words);
}

/* A sweep's view of the columns to the west of its place and at it. */
typedef struct {
    FN(Sum) west, here;
    vec centre;
} FN(Window);

INLINE void FN(slide)(int kind, const FN(CountTerms) *terms, FN(Window) *window,
                      const uint64_t *east_above, ptrdiff_t pitch, uint64_t *out) {
    const vec next = FN(load)(east_above + pitch);
    const FN(Sum) east = FN(sum)(FN(load)(east_above), FN(load)(east_above + 2 * pitch), next);
    const FN(Count) count = FN(count)(window->west, window->here, east);
    FN(store)(out, kind == PROGRAM_LIFE ? FN(next_by_life)(count, window->centre)
                                        : FN(next_by_counts)(terms, count, window->centre));
    window->west = window->here, window->here = east, window->centre = next;
}

/* The sweeps read each slice of `above` before they write it, so `out` may be `above`. */
INLINE void FN(sweep_by_count)(int kind, const FN(CountTerms) *terms, const uint64_t *above,
                               ptrdiff_t pitch, ptrdiff_t depth, uint64_t *out) {
    const uint64_t *middle = above + pitch, *below = middle + pitch;
    FN(Window) window;
    window.centre = FN(load)(middle + SLICE);
    window.west = FN(sum)(FN(load)(above), FN(load)(below), FN(load)(middle));
    window.here = FN(sum)(FN(load)(above + SLICE), FN(load)(below + SLICE), window.centre);
    above += 2 * SLICE, out += SLICE;
    /* Unrolled early, so that the window moves by renaming and not by copying registers. */
    for (; depth >= 4; depth -= 4, above += 4 * SLICE, out += 4 * SLICE) {
        UNROLLED for (int at = 0; at < 4 * SLICE; at += SLICE)
            FN(slide)(kind, terms, &window, above + at, pitch, out + at);
    }
    for (; depth > 0; depth--, above += SLICE, out += SLICE)
        FN(slide)(kind, terms, &window, above, pitch, out);
}

static TARGET void FN(sweep_by_table)(const Program *program, const uint64_t *above,
                                      ptrdiff_t pitch, ptrdiff_t depth, uint64_t *out) {
    vec cell[9];
    for (int line = 0; line < 3; line++) {
        cell[3 * line + 1] = FN(load)(above + line * pitch);
        cell[3 * line + 2] = FN(load)(above + line * pitch + SLICE);
    }
    for (ptrdiff_t at = 2 * SLICE; at < (depth + 2) * SLICE; at += SLICE) {
        UNROLLED for (int line = 0; line < 3; line++) {
            cell[3 * line] = cell[3 * line + 1];
            cell[3 * line + 1] = cell[3 * line + 2];
            cell[3 * line + 2] = FN(load)(above + line * pitch + at);
        }
        FN(store)(out + at - SLICE, FN(next_by_table)(program, cell));
    }
}

INLINE void FN(decay_planes)(uint64_t states, int planes, const Layout *layout,
                             const uint64_t *middle, uint64_t *out) {
    const ptrdiff_t apart = layout->plane_words;
    for (ptrdiff_t at = SLICE; at < apart - SLICE; at += WORDS) {
        vec decay[MOST_DECAY_PLANES];
        for (int bit = 0; bit < planes; bit++) decay[bit] = FN(load)(middle + (bit + 1) * apart + at);
        FN(store)(out + at, FN(next_with_decay)(states, planes, decay, FN(load)(middle + at),
                                                FN(load)(out + at)));
        for (int bit = 0; bit < planes; bit++) FN(store)(out + (bit + 1) * apart + at, decay[bit]);
    }
}

INLINE void FN(decay_row)(uint64_t states, const Layout *layout, const uint64_t *middle, uint64_t *out) {
    /* With the number of states known, the commonest cases shrink to a few instructions. */
    if (states == 3) FN(decay_planes)(3, 1, layout, middle, out);
    else if (states == 4) FN(decay_planes)(4, 2, layout, middle, out);
    else FN(decay_planes)(states, layout->planes - 1, layout, middle, out);
    /* Nothing reads a decay plane's ghosts, so only repeats and unused lanes need closing. */
    if (!layout->uneven && layout->depth > 1) return;
    for (int plane = 1; plane < layout->planes; plane++)
        FN(close_plane)(layout, out + plane * layout->plane_words);
}

INLINE void FN(step_rows_of_kind)(int kind, const Program *program, const Layout *shared,
                                  const uint64_t *above, uint64_t *out, ptrdiff_t count) {
    /* Copies, which the compiler knows that no store can change. */
    const Layout layout = *shared;
    const uint64_t states = program->states;
    FN(CountTerms) terms;
    if (kind == PROGRAM_COUNTS) FN(load_count_terms)(&terms, program);

    for (; count > 0; count--, above += layout.row_words, out += layout.row_words) {
        for (int word = 0; word < SLICE; word += WORDS) {
            if (kind == PROGRAM_TABLE)
                FN(sweep_by_table)(program, above + word, layout.row_words, layout.depth, out + word);
            else
                FN(sweep_by_count)(kind, &terms, above + word, layout.row_words, layout.depth, out + word);
        }
        if (states > 2) FN(decay_row)(states, &layout, above + layout.row_words, out);
        FN(close_plane)(&layout, out);
    }
}

/* Write the next generation of the `count` rows after `above` to `out`, which may be `above`. */
static TARGET void FN(step_rows)(const Program *program, const Layout *layout,
                                 const uint64_t *above, uint64_t *out, ptrdiff_t count) {
    if (program->kind == PROGRAM_LIFE)
        FN(step_rows_of_kind)(PROGRAM_LIFE, program, layout, above, out, count);
    else if (program->kind == PROGRAM_COUNTS)
        FN(step_rows_of_kind)(PROGRAM_COUNTS, program, layout, above, out, count);
    else
        FN(step_rows_of_kind)(PROGRAM_TABLE, program, layout, above, out, count);
}
