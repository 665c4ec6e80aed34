/* A small ledger in memory: inserts through a trigger, indexes, joins, sorting, window
   functions, text and JSON functions, and a transaction that is rolled back. */
#include <stdio.h>
#include <string.h>

#include "sqlite3.h"

static const char *const statements[] = {
    "CREATE TABLE account(id INTEGER PRIMARY KEY, owner TEXT UNIQUE, balance INT DEFAULT 0)",
    "CREATE TABLE payment(payer INT, payee INT, cents INT, rate REAL, note TEXT)",
    "CREATE TRIGGER book AFTER INSERT ON payment BEGIN"
    "  UPDATE account SET balance = balance - new.cents WHERE id = new.payer;"
    "  UPDATE account SET balance = balance + new.cents WHERE id = new.payee; END",
    "CREATE VIEW counter AS WITH RECURSIVE c(k) AS (VALUES(1) UNION ALL SELECT k + 1 FROM c)"
    "  SELECT k FROM c LIMIT 5000",
    "INSERT INTO account(id, owner) SELECT k, hex(k * 48271 % 65537) FROM counter LIMIT 300",
    "INSERT INTO payment SELECT 1 + k * 17 % 300, 1 + k * k % 300, k * 7907 % 10000, k % 64 / 8.0,"
    "  'invoice ' || (k * 613 % 4099) FROM counter",
    "CREATE INDEX by_payee ON payment(payee, cents)",
    "SELECT owner, balance FROM account ORDER BY balance DESC, id LIMIT 3",
    "SELECT owner, count(*), sum(cents * rate) FROM payment JOIN account ON id = payer"
    "  GROUP BY owner HAVING count(*) > 16 ORDER BY 3, 1 LIMIT 3",
    "SELECT count(*) FROM payment a JOIN payment b ON b.payee = a.payer WHERE b.cents > 2 * a.cents",
    "SELECT sum(place * cents) FROM"
    "  (SELECT cents, rank() OVER (PARTITION BY payer ORDER BY cents) AS place FROM payment)",
    "SELECT count(DISTINCT replace(note, '1', '')) FROM payment WHERE note LIKE 'INV%2_'",
    "SELECT sum(value) FROM json_each((SELECT json_group_array(abs(balance)) FROM account))",
    "BEGIN; DELETE FROM payment WHERE cents % 3; SELECT count(*) FROM payment; ROLLBACK",
    "SELECT count(*), (SELECT sum(balance) FROM account) FROM payment",
    "PRAGMA integrity_check",
};

static int zeros(sqlite3_vfs *system, int size, char *bytes) {
  memset(bytes, 0, size);
  return size;
}

int sqlite3_os_init(void) {
  static sqlite3_vfs system = {
      .iVersion = 1, .szOsFile = 32, .mxPathname = 32, .zName = "memory", .xRandomness = zeros};
  return sqlite3_vfs_register(&system, 1);
}

int sqlite3_os_end(void) { return SQLITE_OK; }

static int show(void *context, int count, char **cells, char **columns) {
  while (count--) printf(count ? "%s, " : "%s\n", *cells++);
  return 0;
}

int main(void) {
  sqlite3 *ledger;
  int status = sqlite3_open(":memory:", &ledger);
  for (size_t i = 0; !status && i < sizeof statements / sizeof *statements; i++)
    status = sqlite3_exec(ledger, statements[i], show, NULL, NULL);
  if (status) puts(sqlite3_errmsg(ledger));
  return status || sqlite3_close(ledger);
}
