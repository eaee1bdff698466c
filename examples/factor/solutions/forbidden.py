import subprocess

print(subprocess.check_output(["factor", input()]))
