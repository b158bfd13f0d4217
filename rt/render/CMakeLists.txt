# Built and installed as a family is, though it is none.
profpass_add_family(render)
