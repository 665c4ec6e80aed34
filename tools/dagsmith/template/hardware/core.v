// The CPU of ../src/instructions.rs, as a pipeline of four stages: fetch, decode, execute and write.
//
// A signal's prefix names its stage. Memory answers within the cycle, so nothing stalls: a result is
// forwarded from the write stage, and a jump discards the two instructions behind it.
`default_nettype none

module core #(
    parameter [31:0] RESET_PC = 32'h0001_0000,
    parameter BIG_ENDIAN = 0
) (
    input  wire        clock,
    input  wire        reset,

    output reg  [31:0] fetch_address,
    input  wire [31:0] fetched,

    // Bit n of the strobes writes bits 8n to 8n+7 of the word that holds the address.
    output wire [31:0] data_address,
    input  wire [31:0] loaded,
    output wire [31:0] stored,
    output wire [3:0]  strobes,

    // The instruction that retires in this cycle. Its store was on the bus a cycle earlier.
    output reg         w_valid,
    output reg  [31:0] w_pc,
    output reg  [31:0] w_instruction,
    output reg  [3:0]  w_rd,  // 0 if it writes no register
    output reg  [31:0] w_result,

    // Set for good by a trap, or by bits that are no instruction.
    output reg         halted
);
    localparam [7:0]
        REG_REG = 8'h01,
        ADDI = 8'h10, ANDI = 8'h11, XORI = 8'h12, SHLI = 8'h15, SHRI = 8'h16, SARI = 8'h17, LUI = 8'h18,
        LDB = 8'h20, LDH = 8'h21, LDW = 8'h22, STB = 8'h28, STH = 8'h29, STW = 8'h2a,
        BEQ = 8'h30, BNE = 8'h31, BLT = 8'h32, BGE = 8'h33, BLTU = 8'h34, BGEU = 8'h35,
        JMP = 8'h40, CALL = 8'h41, JMPR = 8'h42, CALLR = 8'h43, RET = 8'h44;
    localparam [3:0] LR = 4'd15;

    reg [31:0] registers [0:15];

    // Decode: read rs as `a`, and rt or else rd as `b`.
    reg         d_valid;
    reg  [31:0] d_pc, d_instruction;
    wire [7:0]  d_op = d_instruction[31:24];
    wire [3:0]  d_ra = d_op == RET ? LR : d_instruction[19:16];
    wire [3:0]  d_rb = d_op == REG_REG ? d_instruction[15:12] : d_instruction[23:20];
    wire        w_writes = w_valid && w_rd != 0;
    wire [31:0] d_a = w_writes && w_rd == d_ra ? w_result : registers[d_ra];
    wire [31:0] d_b = w_writes && w_rd == d_rb ? w_result : registers[d_rb];

    // Execute.
    reg         x_valid;
    reg  [31:0] x_pc, x_instruction, x_a, x_b;
    reg  [3:0]  x_ra, x_rb;
    wire [7:0]  op = x_instruction[31:24];
    wire [31:0] imm = {{16{x_instruction[15]}}, x_instruction[15:0]};
    wire [31:0] far = {{6{x_instruction[23]}}, x_instruction[23:0], 2'b00};
    wire [31:0] a = w_writes && w_rd == x_ra ? w_result : x_a;
    wire [31:0] b = w_writes && w_rd == x_rb ? w_result : x_b;
    wire        less = $signed(a) < $signed(b);
    wire        below = a < b;

    assign data_address = a + imm;
    wire [1:0] byte_lane = BIG_ENDIAN ? ~data_address[1:0] : data_address[1:0];
    wire [1:0] half_lane = {byte_lane[1], 1'b0};
    wire [7:0]  loaded_byte = loaded[8 * byte_lane +: 8];
    wire [15:0] loaded_half = loaded[8 * half_lane +: 16];

    reg [31:0] result, target;
    reg [3:0]  rd, lanes;
    reg        taken, traps;
    always @* begin
        result = 0;
        rd = x_instruction[23:20];
        lanes = 0;
        taken = 0;
        target = x_pc + (imm << 2);
        traps = 0;
        case (op)
            REG_REG: case (x_instruction[11:0])
                0: result = a + b;
                1: result = a - b;
                2: result = a & b;
                3: result = a | b;
                4: result = a ^ b;
                5: result = a << b[4:0];
                6: result = a >> b[4:0];
                7: result = $signed(a) >>> b[4:0];
                8: result = {31'b0, less};
                9: result = {31'b0, below};
                default: traps = 1;
            endcase
            ADDI:  result = a + imm;
            ANDI:  result = a & imm;
            XORI:  result = a ^ imm;
            SHLI:  result = a << imm[4:0];
            SHRI:  result = a >> imm[4:0];
            SARI:  result = $signed(a) >>> imm[4:0];
            LUI:   result = imm << 16;
            LDB:   result = {24'b0, loaded_byte};
            LDH:   result = {16'b0, loaded_half};
            LDW:   result = loaded;
            STB:   begin rd = 0; lanes = 4'b0001 << byte_lane; end
            STH:   begin rd = 0; lanes = 4'b0011 << half_lane; end
            STW:   begin rd = 0; lanes = 4'b1111; end
            // A branch compares rd with rs, which are `b` and `a`.
            BEQ:   begin rd = 0; taken = b == a; end
            BNE:   begin rd = 0; taken = b != a; end
            BLT:   begin rd = 0; taken = $signed(b) < $signed(a); end
            BGE:   begin rd = 0; taken = $signed(b) >= $signed(a); end
            BLTU:  begin rd = 0; taken = b < a; end
            BGEU:  begin rd = 0; taken = b >= a; end
            JMP:   begin rd = 0; taken = 1; target = x_pc + far; end
            CALL:  begin rd = LR; result = x_pc + 4; taken = 1; target = x_pc + far; end
            CALLR: begin rd = LR; result = x_pc + 4; taken = 1; target = a; end
            JMPR, RET: begin rd = 0; taken = 1; target = a; end
            default: traps = 1;
        endcase
    end

    wire executes = x_valid && !halted && !traps;
    wire jumps = executes && taken;
    assign strobes = executes ? lanes : 4'b0;
    assign stored = op == STB ? {4{b[7:0]}} : op == STH ? {2{b[15:0]}} : b;

    integer index;
    always @(posedge clock) begin
        fetch_address <= jumps ? target : fetch_address + 4;

        d_valid <= !jumps;
        d_pc <= fetch_address;
        d_instruction <= fetched;

        x_valid <= d_valid && !jumps;
        x_pc <= d_pc;
        x_instruction <= d_instruction;
        x_ra <= d_ra;
        x_rb <= d_rb;
        x_a <= d_a;
        x_b <= d_b;

        w_valid <= executes;
        w_pc <= x_pc;
        w_instruction <= x_instruction;
        w_rd <= rd;
        w_result <= result;
        if (x_valid && traps) halted <= 1;

        if (w_writes) registers[w_rd] <= w_result;

        if (reset) begin
            fetch_address <= RESET_PC;
            {d_valid, x_valid, w_valid, halted} <= 0;
            for (index = 0; index < 16; index = index + 1) registers[index] <= 0;
        end
    end
endmodule
