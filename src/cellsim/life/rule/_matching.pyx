"""The loop that turns a table's lines into the levels of a decision tree.

A *rest* is what some line still asks of the cells not yet seen. A *step* takes a rest to a shorter
one, if the next cell's state is in a set. A node of the tree is the list of rests that can still
match, in the order of their lines, and nodes with equal lists are one node.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp

import numpy as np

cdef enum:
    # What looking a node up costs, in steps tried.
    LOOKUP_COST = 100


cdef int ascending(const void *one, const void *other) noexcept nogil:
    return (<const int32_t *>one)[0] - (<const int32_t *>other)[0]


cdef class Matcher:
    cdef const uint8_t[:, ::1] allowed
    cdef const int32_t[::1] first_steps, step_sets, step_targets, results
    cdef const uint8_t[::1] sure
    cdef int32_t[::1] found
    cdef int64_t[::1] stamps
    cdef int64_t stamp
    cdef readonly int64_t work

    def __init__(self, allowed, first_steps, step_sets, step_targets, results, sure):
        self.allowed, self.first_steps = allowed, first_steps
        self.step_sets, self.step_targets = step_sets, step_targets
        self.results, self.sure = results, sure
        self.found = np.empty(len(results) + 1, np.int32)
        self.stamps = np.zeros(len(results), np.int64)

    cdef Py_ssize_t advance(self, const int32_t *rests, Py_ssize_t count, int state) noexcept:
        """Put in `found` the rests that are left after a cell in this state. Return how many."""
        cdef Py_ssize_t index, step, size = 0, start = 0
        cdef int32_t rest
        self.stamp += 1
        for index in range(count):
            for step in range(self.first_steps[rests[index]], self.first_steps[rests[index] + 1]):
                rest = self.step_targets[step]
                self.work += 1
                if not self.allowed[state, self.step_sets[step]] or self.stamps[rest] == self.stamp:
                    continue
                self.stamps[rest] = self.stamp
                # Order does not matter among lines that follow each other and give one result.
                if size and self.results[rest] != self.results[self.found[size - 1]]:
                    qsort(&self.found[start], size - start, sizeof(int32_t), ascending)
                    start = size
                if self.sure[rest]:
                    self.found[start] = rest
                    return start + 1
                self.found[size] = rest
                size += 1
                self.work += LOOKUP_COST // 5
        qsort(&self.found[start], size - start, sizeof(int32_t), ascending)
        return size

    def level(self, list nodes, int64_t most_work):
        """Return the level of these nodes and the nodes below it, or None if that is too much."""
        cdef Py_ssize_t states = self.allowed.shape[0], row, size
        cdef int state
        cdef bytes node, child = None
        cdef int32_t number = 0
        cdef dict below = {}
        level = np.empty((len(nodes), states), np.int32)
        cdef int32_t[:, ::1] entries = level
        for row, node in enumerate(nodes):
            PyErr_CheckSignals()
            for state in range(states):
                if self.work > most_work:
                    return None
                size = sizeof(int32_t) * self.advance(
                    <const int32_t *>PyBytes_AS_STRING(node), len(node) // sizeof(int32_t), state
                )
                if (
                    child is None
                    or size != len(child)
                    or memcmp(PyBytes_AS_STRING(child), &self.found[0], size)
                ):
                    child = PyBytes_FromStringAndSize(<const char *>&self.found[0], size)
                    number = below.setdefault(child, len(below))
                    self.work += LOOKUP_COST
                entries[row, state] = number
        return level, list(below)
