//! The tables over which the families of instructions and patterns repeat.

/// [`dagsmith_desc::family!`] with AArch64's tables.
macro_rules! family {
    ($($items:tt)*) => { dagsmith_desc::family! {
        // The widths of an integer, with the bit `sf` that selects each. `GPR` has the zero
        // register and `BASE` the stack pointer. The last three are kinds of immediate.
        table WIDTHS {
            W  w    bits  sf  GPR    BASE    AMOUNT    LEFT    MASK;
            W  "w"  32    0   GPR_W  BASE_W  AMOUNT_W  LEFT_W  MASK_W;
            X  "x"  64    1   GPR_X  BASE_X  AMOUNT_X  LEFT_X  MASK_X;
        }

        // The scalar floats, with the field `op` of most of their instructions, and the width of
        // an integer of the same size.
        table PRECISIONS {
            F  f    FPR    float_op  same_width;
            H  "h"  FPR_H  0xf7      [];
            S  "s"  FPR_S  0xf1      W;
            D  "d"  FPR_D  0xf3      X;
        }

        // The ways to see a whole register as lanes. `size` is that field, and `lane_width` is the
        // width of the general register that holds one lane.
        table ARRANGEMENTS {
            T     t      element  size  lane_bits  shape  float_shape  lane_width;
            _16B  "16b"  "b"      0     8          v16i8  []           W;
            _8H   "8h"   "h"      1     16         v8i16  []           W;
            _4S   "4s"   "s"      2     32         v4i32  v4f32        W;
            _2D   "2d"   "d"      3     64         v2i64  v2f64        X;
        }
        // The syntax of two and of three vectors in the arrangement `$t`.
        let $two = "{rd}.$t, {rn}.$t";
        let $three = "$two, {rm}.$t";

        $($items)*
    }};
}
pub(crate) use family;
