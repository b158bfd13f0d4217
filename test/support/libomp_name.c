/* An empty library named libomp.so, which offload tests link against but never load.
 *
 * libomptarget reaches OMPT by dlopen("libomp.so") from inside libLLVM, where the program's rpath
 * does not apply, and silently goes without it if the packages are only unpacked. A program that
 * itself needs a libomp.so finds the real one by its rpath, and dlopen then knows the name. */
typedef int not_an_empty_file;
