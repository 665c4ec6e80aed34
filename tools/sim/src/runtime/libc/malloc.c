// The allocator: boundary tags, and a list of free blocks for each power of two.
//
// The heap is a row of blocks, ended by a header of size zero that is in use. A header is a block's
// size and two flags, just below an aligned address. A free block has its size in its last word
// too, so that `free` joins a block with both neighbours in constant time. No two free ones adjoin.

extern char _end[];
extern char __heap_end[];

struct block {
    size_t header;
    // Only in a free block.
    struct block *next;
    struct block **link_to_this;
};

enum {
    HEADER = sizeof(size_t),
    ALIGNMENT = HEADER < 4 ? 4 * HEADER : 16,
    SMALLEST = 4 * HEADER,
    LISTS = 8 * HEADER,
    // How many blocks that may be too small are tried, while there may be larger ones.
    TRIES = 8
};

enum { IN_USE = 1, FOLLOWS_FREE = 2 };

static struct block *lists[LISTS];
static int is_ready;

static inline size_t size_of(struct block *block) { return block->header & -(size_t)ALIGNMENT; }
static inline struct block *at(void *base, size_t bytes) { return (void *)((char *)base + bytes); }
static inline struct block *block_of(void *memory) { return (void *)((char *)memory - HEADER); }
static inline size_t align_up(size_t x, size_t to) { return (x + to - 1) & -to; }

static int list_for(size_t size) {
    int list = 0;
    while (size >>= 1) list++;
    return list;
}

static void unlist(struct block *block) {
    *block->link_to_this = block->next;
    if (block->next) block->next->link_to_this = block->link_to_this;
}

// Frees `size` bytes that follow a block in use, with any free block after them.
static void release(struct block *block, size_t size) {
    struct block *after = at(block, size);
    if (!(after->header & IN_USE)) {
        unlist(after);
        size += size_of(after);
        after = at(block, size);
    }
    after->header |= FOLLOWS_FREE;
    block->header = ((size_t *)after)[-1] = size;
    struct block **list = &lists[list_for(size)];
    block->link_to_this = list;
    block->next = *list;
    if (*list) (*list)->link_to_this = &block->next;
    *list = block;
}

// Makes `block`, which has `size` bytes and is on no list, one in use of at least `needed`.
static void *occupy(struct block *block, size_t size, size_t needed) {
    if (size - needed >= SMALLEST) {
        release(at(block, needed), size - needed);
        size = needed;
    } else {
        at(block, size)->header &= ~(size_t)FOLLOWS_FREE;
    }
    block->header = size | IN_USE | (block->header & FOLLOWS_FREE);
    return at(block, HEADER);
}

static inline void prepare(void) {
    is_ready = 1;
    size_t start = align_up((size_t)_end + HEADER, ALIGNMENT) - HEADER;
    size_t end = ((size_t)__heap_end & -(size_t)ALIGNMENT) - HEADER;
    if ((size_t)__heap_end < start + SMALLEST + HEADER) return;
    ((struct block *)end)->header = IN_USE;
    release((struct block *)start, end - start);
}

// The size of a block for `size` bytes. Where that overflows, one that no heap has.
static size_t block_size(size_t size) {
    if (size > -(size_t)(2 * SMALLEST)) return -(size_t)ALIGNMENT;
    size = align_up(size + HEADER, ALIGNMENT);
    return size < SMALLEST ? SMALLEST : size;
}

static struct block *first_fit(struct block *block, size_t needed, size_t tries) {
    for (; block && tries; tries--) {
        if (size_of(block) >= needed) return block;
        block = block->next;
    }
    return NULL;
}

static void *allocate(size_t size) {
    if (!is_ready) prepare();
    size_t needed = block_size(size);
    int own = list_for(needed);
    struct block *block = first_fit(lists[own], needed, TRIES);
    for (int list = own + 1; !block && list < LISTS; list++) block = lists[list];
    if (!block) block = first_fit(lists[own], needed, -1);
    if (!block) {
        errno = ENOMEM;
        return NULL;
    }
    unlist(block);
    return occupy(block, size_of(block), needed);
}

void *malloc(size_t size) { return allocate(size); }

void free(void *memory) {
    if (!memory) return;
    struct block *block = block_of(memory);
    if (!(block->header & IN_USE)) __fail("\nfree: the block is not in use", "");
    block->header &= ~(size_t)IN_USE;
    size_t size = size_of(block);
    if (block->header & FOLLOWS_FREE) {
        size_t before = ((size_t *)block)[-1];
        block = at(block, -before);
        unlist(block);
        size += before;
    }
    release(block, size);
}

void *calloc(size_t count, size_t size) {
    size_t total = size && count > (size_t)-1 / size ? -1 : count * size;
    char *memory = malloc(total);
    if (memory) {
        while (total) memory[--total] = 0;
    }
    return memory;
}

void *realloc(void *memory, size_t size) {
    if (!memory) return malloc(size);
    struct block *block = block_of(memory);
    size_t needed = block_size(size);
    size_t held = size_of(block);
    struct block *after = at(block, held);
    if (needed > held && !(after->header & IN_USE) && needed - held <= size_of(after)) {
        unlist(after);
        held += size_of(after);
    }
    if (needed <= held) return occupy(block, held, needed);
    void *moved = malloc(size);
    if (moved) {
        __copy(moved, memory, held - HEADER);
        free(memory);
    }
    return moved;
}

void *aligned_alloc(size_t alignment, size_t size) {
    if (!alignment || alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    if (alignment <= ALIGNMENT) return malloc(size);
    // There is room for a free block before the aligned one.
    size_t padded = block_size(size) + alignment + SMALLEST;
    char *memory = allocate(padded < size ? -1 : padded);
    if (!memory) return NULL;
    struct block *first = block_of(memory);
    size_t gap = align_up((size_t)memory + SMALLEST, alignment) - (size_t)memory;
    struct block *block = at(first, gap);
    block->header = (size_of(first) - gap) | IN_USE;
    release(first, gap);
    return occupy(block, size_of(block), block_size(size));
}
