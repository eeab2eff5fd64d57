from cellsim.life.quadtree.store cimport Tree

cdef int check_depth(level) except -1
cdef Tree expanded(Tree tree, int level)
cdef Tree cropped(Tree tree)
