# The kernels without Python. `make` builds libpgr.a, and `make check` runs the example.
BUILD ?= ../build/c
CFLAGS ?= -O3
# Without FMA contraction, floating-point ties fall the same way on every CPU.
FLAGS = -std=c11 -ffp-contract=off -fPIC -I. -Wall -Wextra -Wpedantic -Wshadow -Wvla $(WERROR)

$(BUILD)/libpgr.a: $(patsubst %.c,$(BUILD)/%.o,$(wildcard *.c))
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c $(wildcard *.h simd/*.h)
	@mkdir -p $(BUILD)
	$(CC) $(FLAGS) $(CFLAGS) -c $< -o $@

$(BUILD)/tree: example/tree.c $(BUILD)/libpgr.a
	$(CC) $(FLAGS) $(CFLAGS) $^ -lm -o $@

check: $(BUILD)/tree
	$< > $(BUILD)/tree.txt
	diff example/tree.txt $(BUILD)/tree.txt

.PHONY: check
