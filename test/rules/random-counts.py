"""Random nests of loops, branches and early ways out: each tiny function's count is the number of
calls that a build without the plugin counts for itself."""
# REPEAT: clang=14,22
# RUN: echo 'function *' > all.rules
# RUN: for seed in 1 2 3; do %python %s $seed > app.c
# RUN:   %clang -DCOUNTS -w app.c -o plain && ./plain > truth
# RUN:   PROFPASS_RULES=all.rules %clang -O$seed -w %plugin app.c -o app
# RUN:   PROFPASS_OUT=$seed.json ./app > out && test "$(head -1 out)" = "$(head -1 truth)"
# RUN:   %expect $seed.json 'len(printed("truth")) > 10' \
# RUN:     '{f: n for f, n in printed("truth").items() if sites(f).sum("calls") != n} == {}'; done

import random
import sys

TINY = 12
FUNCTIONS = 25
pick = random.Random(int(sys.argv[1]))


def call(depth):
    return f"t{pick.randrange(TINY)}(i{pick.randrange(depth + 1)})"


def statement(depth, number):
    inner = f"i{depth + 1}"
    forms = [
        lambda: f"sum += {call(depth)} ^ {call(depth)};",
        lambda: f"if ({call(depth)} & 1) {{ {block(depth, number, 1)} }} else sum++;",
        lambda: f"if ({call(depth)} == 3) return sum;",
        lambda: f"if (__builtin_expect({call(depth)} == 5, 0)) sum += getpid() > 0;",
        lambda: f"values[i{depth} & 63] = ({call(depth)} + sum) & 31;",
    ]
    if depth:
        forms.append(lambda: f"if ({call(depth)} > 28) {pick.choice(['break', 'continue'])};")
    if number and depth < 2:
        forms.append(lambda: f"if ({call(depth)} == 7) sum += f{pick.randrange(number)}(2);")
    if depth < 3:
        head = f"for (unsigned long {inner} = 0; {inner} < {pick.choice(['i0', 'i0', 4, 9])}; "
        forms += 3 * [lambda: f"{head}{inner}++) {{ {block(depth + 1, number, 3)} }}"]
    return pick.choice(forms)()


def block(depth, number, most):
    return " ".join(statement(depth, number) for _ in range(pick.randint(1, most)))


print("#include <stdio.h>\n#include <unistd.h>")
print(f"unsigned long values[64], counts[{TINY}];")
print("#ifdef COUNTS\n#define COUNT(n) counts[n]++\n#else\n#define COUNT(n)\n#endif")
for n in range(TINY):
    rest = f"t{pick.randrange(n)}(i) & 31" if n > 8 else f"values[(i + {n}) & 63]"
    print(f"static unsigned long t{n}(unsigned long i) {{ COUNT({n}); return {rest}; }}")
for n in range(FUNCTIONS):
    print(f"unsigned long f{n}(unsigned long i0) {{ unsigned long sum = 0;")
    print(f"  {block(0, n, 4)} return sum; }}")
print("int main(int argc, char **argv) { unsigned long sum = 0;")
print("  for (int i = 0; i < 64; i++) values[i] = i * 13 % 32;")
for n in range(FUNCTIONS):
    print(f"  sum += f{n}(argc + {pick.randrange(20)}) + f{n}(argc - 1);")
print('  printf("%lu\\n", sum);')
print(f'  for (int i = 0; i < {TINY}; i++) printf("t%d=%lu\\n", i, counts[i]); }}')
