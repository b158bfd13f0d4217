// An extension module reports when Python exits, with the calls of each of its threads.
// RUN: include=$(%python -c 'import sysconfig; print(sysconfig.get_path("include"))')
// RUN: %clang -O2 -Werror $(profpass flags) -shared -fPIC -isystem $include %s -o squares.so
// RUN: PROFPASS_OUT=run.json %python -c 'import squares, threading; \
// RUN:   thread = threading.Thread(target=squares.square, args=(2,)); thread.start(); \
// RUN:   assert sum(map(squares.square, range(4))) == 14; thread.join()' 2> summary
// RUN: grep '^square ' summary
// RUN: %expect run.json complete 'threads == 2' 'site("square").calls == 5'
// LINT-FLAGS: -isystem /usr/include/python3.11
#include <Python.h>

__attribute__((annotate("profile"))) static PyObject *square(PyObject *self, PyObject *number) {
  (void)self;
  return PyNumber_Multiply(number, number);
}

static PyMethodDef methods[] = {{"square", square, METH_O, NULL}, {NULL, NULL, 0, NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "squares", .m_methods = methods};

PyMODINIT_FUNC PyInit_squares(void) {
  return PyModule_Create(&module);
}
