# For random special-case lists, profpass selects the functions that Clang itself instruments.
# RUN: %python %s %clang22 %plugin
import os
import random
import re
import subprocess
import sys

clang, plugin = sys.argv[1:]
FILES = {"lib.h": ["ant", "bee"], "app.c": ["ape", "bat"]}
NAMES = ["ant", "bat", "a*", "b*", "*e", "?[an]t"]
PATHS = ["*lib.h", "*app.c", "*.[ch]"]

for name, functions in FILES.items():
    with open(name, "w", encoding="utf-8") as file:
        file.write('#include "lib.h"\n' if name == "app.c" else "")
        file.writelines(f"void {function}(void) {{}}\n" for function in functions)


def compile_with(*flags, **settings):
    command = [clang, "-S", "-emit-llvm", "-o-", "app.c", *flags]
    done = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def profile_list():
    lines = ["default:" + random.choice(["allow", "skip", "forbid"])]
    subjects = [("fun", "function", NAMES), ("src", "source", PATHS)]
    for short, long, patterns in random.choices(subjects, k=6):
        pattern = random.choice(patterns)
        category = random.choice(["", "=allow", "=skip", "=forbid"])
        forms = [f"{short}:{pattern}", f"!{short}:{pattern}", *[f"{long}:{pattern}{category}"] * 3]
        lines.append(random.choice(forms))
    return ["[clang]", *lines]


def profiled():
    ir = compile_with("-fprofile-instr-generate", "-fprofile-list=list")
    return set(re.findall(r"@__profc_(\w+) =", ir))


def xray_list():
    entries = [f"fun:{name}" for name in NAMES] + [f"src:{path}" for path in PATHS]
    sections = random.sample(["[always]", "[never]"], 2)
    return [line for section in sections for line in (section, *random.sample(entries, 2))]


def xrayed():
    ir = compile_with("-fxray-instrument", "-fxray-attr-list=list")
    always = re.findall(r'attributes (#\d+) = .*"xray-always"', ir)
    return {name for name, group in re.findall(r"@(\w+)\(\) (#\d+)", ir) if group in always}


random.seed(1)
for make_list, chosen_by_clang in [(profile_list, profiled), (xray_list, xrayed)] * 20:
    text = "\n".join(make_list()) + "\n"
    with open("list", "w", encoding="utf-8") as file:
        file.write(text)
    remarks = compile_with(plugin, "-g", "-Rpass=profpass", PROFPASS_RULES="list")
    ours = set(re.findall(r"remark: instrumented[^']*'(\w+)'", remarks))
    assert ours == chosen_by_clang(), (text, ours, chosen_by_clang())
