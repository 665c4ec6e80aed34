// The core with 256 kB of memory and the simulator's two ports.
//
//     vvp -n bench +image=FILE.mem [+trace=FILE] [+cycles=N]
//
// It prints what the program prints, and fails unless that ends with status 0. The trace is in the
// format of `run --compare-trace`.
`default_nettype none

module bench;
    parameter BIG_ENDIAN = 0;
    localparam WORDS = 1 << 16;
    localparam [31:0] CONSOLE_PORT = -16, EXIT_PORT = -8;

    reg clock = 0, reset = 1;
    reg [31:0] memory [0:WORDS - 1];
    wire [31:0] fetch_address, data_address, stored, w_pc, w_instruction, w_result;
    wire [3:0] strobes, w_rd;
    wire w_valid, halted;

    core #(.BIG_ENDIAN(BIG_ENDIAN)) core (
        .clock(clock), .reset(reset), .halted(halted),
        .fetch_address(fetch_address), .fetched(memory[fetch_address >> 2]),
        .data_address(data_address), .loaded(memory[data_address >> 2]), .stored(stored), .strobes(strobes),
        .w_valid(w_valid), .w_pc(w_pc), .w_instruction(w_instruction), .w_rd(w_rd), .w_result(w_result)
    );

    reg [8 * 1024 - 1:0] path;
    integer trace = 0, cycles, index;
    initial begin
        for (index = 0; index < WORDS; index = index + 1) memory[index] = 0;
        if (!$value$plusargs("image=%s", path)) $fatal(1, "name an image with +image=FILE");
        $readmemh(path, memory, 0, WORDS - 1);
        if ($value$plusargs("trace=%s", path)) begin
            trace = $fopen(path, "w");
            if (trace == 0) $fatal(1, "cannot write %0s", path);
        end
        if (!$value$plusargs("cycles=%d", cycles)) cycles = 1_000_000;
        repeat (cycles) begin
            #1 clock = 1;
            #1 clock = 0;
            reset = 0;
        end
        $fatal(1, "still running after %0d cycles", cycles);
    end

    // The store of the instruction that retires, as the bus had it.
    reg [31:0] w_address, w_stored;
    reg [3:0] w_strobes = 0;

    integer lane;
    reg [31:0] address;
    reg [7:0] value;
    reg exits = 0;
    always @(posedge clock) if (!reset) begin
        for (lane = 0; lane < 4; lane = lane + 1)
            if (strobes[lane]) memory[data_address >> 2][8 * lane +: 8] <= stored[8 * lane +: 8];
        {w_address, w_stored, w_strobes} <= {data_address, stored, strobes};

        if (w_valid) begin
            if (trace) $fwrite(trace, "%h %h", w_pc, w_instruction);
            if (trace && w_rd != 0) $fwrite(trace, " $%0d=%h", w_rd, w_result);
            for (lane = 0; lane < 4; lane = lane + 1) if (w_strobes[lane]) begin
                address = {w_address[31:2], BIG_ENDIAN ? ~lane[1:0] : lane[1:0]};
                value = w_stored[8 * lane +: 8];
                if (trace) $fwrite(trace, " [%h:1]=%h", address, value);
                if (address == CONSOLE_PORT) $write("%c", value);
                if (address == EXIT_PORT) exits = 1;
            end
            if (trace) $fwrite(trace, "\n");
        end
        if (exits && value === 0) $finish;
        else if (exits) $fatal(1, "status %0d", value);
        else if (halted) $fatal(1, "a trap");
    end
endmodule
