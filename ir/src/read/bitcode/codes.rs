//! The numbers that bitcode gives to blocks, and to the records of each block.

macro_rules! codes {
    ($($module:ident { $($name:ident = $number:literal,)* })*) => {
        $(pub(super) mod $module { $(pub const $name: u32 = $number;)* })*
    };
}

codes! {
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11,
        FUNCTION = 12, IDENTIFICATION = 13, NAMES = 14, METADATA = 15, ATTACHMENTS = 16, TYPES = 17,
        BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRINGS = 23,
    }
    identification { PRODUCER = 1, EPOCH = 2, }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION = 5, VARIABLE = 7, FUNCTION = 8,
        COMDAT = 12, ALIAS = 14, IFUNC = 18, SOURCE_FILENAME = 16,
    }
    ty {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, LABEL = 5, OPAQUE = 6, INTEGER = 7,
        TYPED_POINTER = 8, HALF = 10, ARRAY = 11, VECTOR = 12, FP80 = 13, FP128 = 14,
        DOUBLE_DOUBLE = 15, METADATA = 16, MMX = 17, LITERAL_STRUCT = 18, NAME = 19,
        NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22, BFLOAT = 23, AMX = 24, POINTER = 25,
        TARGET = 26,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7,
        STRING = 8, C_STRING = 9, BINARY = 10, CAST = 11, OLD_GEP = 12, SELECT = 13,
        EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15, COMPARE = 17, OLD_INBOUNDS_GEP = 20,
        BLOCK_ADDRESS = 21, DATA = 22, OLD_INRANGE_GEP = 24, UNARY = 25, POISON = 26,
        DSO_LOCAL_EQUIVALENT = 27, NO_CFI = 29, ASM = 30, INRANGE_GEP = 31, GEP = 32,
    }
    meta {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED = 10, STRINGS = 35,
        GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39, ARG_LIST = 46,
    }
    attachment {
        DEBUG = 0, ALIAS_TYPE = 1, PROFILE = 2, RANGE = 4, INVARIANT_LOAD = 6, NONTEMPORAL = 9,
        UNPREDICTABLE = 15,
    }
    name { VALUE = 1, BLOCK = 2, }
    inst {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7,
        SHUFFLE_VECTOR = 8, RET = 10, BR = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16,
        ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28,
        SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36,
        RESUME = 39, LANDING_PAD = 47, ATOMIC_LOAD = 41, GEP = 43, STORE = 44, ATOMIC_STORE = 45,
        CMPXCHG = 46, FIRST_FUNCLET = 48, LAST_FUNCLET = 52, BUNDLE = 55, UNARY = 56, CALL_BR = 57,
        FREEZE = 58, ATOMIC_RMW = 59, ADDRESS_USERS = 60, FIRST_DEBUG = 61, DEBUG_DECLARE = 62,
        DEBUG_ASSIGN = 63, DEBUG_PLAIN_VALUE = 64, DEBUG_LABEL = 65, LAST_DEBUG = 66,
    }
}
