# hatch_build.py runs this. After changing the C, run `make` here: no reinstall is needed.
OUTPUT ?= ../bin/launcher
BUILD_FLAGS ?= -O2 -static -s -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong

# Renamed into place, because a running launcher's file cannot be written.
$(OUTPUT): $(wildcard *.c *.h) Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -pthread $(BUILD_FLAGS) -o $@.$$$$ *.c \
		&& chmod 755 $@.$$$$ && mv $@.$$$$ $@
