/* A QEMU plugin that counts the guest's instructions, and reports them on standard error.
   Debian has no qemu-plugin.h, so this declares the part of version 1 of the interface it needs. */
#include <stdint.h>
#include <stdio.h>

typedef struct qemu_plugin_tb Block;

size_t qemu_plugin_tb_n_insns(const Block *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void translated(uint64_t, Block *));
void qemu_plugin_register_vcpu_tb_exec_inline(Block *block, int op, void *sum, uint64_t term);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void ended(uint64_t, void *), void *data);

const int qemu_plugin_version = 1;

static const int ADD = 0;
static uint64_t total;

static void instrument(uint64_t plugin, Block *block) {
  size_t length = qemu_plugin_tb_n_insns(block);
  qemu_plugin_register_vcpu_tb_exec_inline(block, ADD, &total, length);
}

static void report(uint64_t plugin, void *data) {
  fprintf(stderr, "\n%llu\n", (unsigned long long)total);
}

int qemu_plugin_install(uint64_t plugin, const void *about, int count, char **options) {
  qemu_plugin_register_atexit_cb(plugin, report, NULL);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, instrument);
  return 0;
}
