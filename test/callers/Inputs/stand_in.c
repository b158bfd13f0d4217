/* Stands in for the symbolizer: says what it inherited, and fails. */
#include <fcntl.h>
#include <stdio.h>

extern char **environ;

int main(void) {
  int variables = 0;
  int descriptors = 0;
  while (environ[variables])
    variables++;
  for (int fd = 0; fd < 1024; fd++)
    descriptors += fcntl(fd, F_GETFD) != -1;
  FILE *out = fopen("given", "w");
  fprintf(out, "variables=%d descriptors=%d\n", variables, descriptors);
  fclose(out);
  return 1;
}
