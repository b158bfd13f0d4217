add_library(pp_rules STATIC foreign.c match.c read.c syntax.c)
