// Written by neurocomputer. It shows the machine the emulator's frames, and stops with an error at
// the first answer, sum, cycle or weight that differs. With +stalls, out_ready is low at random.
module bench;
    localparam FRAMES = @frames@, WRITES = @writes@, UNITS = @units@, INPUTS = @inputs@;
    localparam LANES = @lanes@, WORDS = @words@, BITS = @weight_bits@, SUM_BITS = @sum_bits@;
    localparam FRAME_BITS = @in_frame@, CLASS_BITS = @in_label@, REGISTERS = UNITS * INPUTS;
    localparam [FRAME_BITS+63:0] PARITY = @parity@;

    reg clk = 0, rst = 1, in_valid = 0, in_learn = 0, out_ready = 1, reg_valid = 0, reg_write = 0;
    reg [FRAME_BITS-1:0] in_frame = 0;
    reg [CLASS_BITS-1:0] in_label = 0;
    reg [BITS-1:0] reg_wdata = 0;
    integer reg_unit = 0, reg_word = 0, reg_lane = 0;
    wire in_ready, out_valid, out_corrected, idle, reg_ready, reg_rvalid;
    wire [CLASS_BITS-1:0] out_answer;
    wire [BITS-1:0] reg_rdata;

    perceptron machine (
        .reg_unit(reg_unit[@reg_unit@-1:0]), .reg_word(reg_word[@reg_word@-1:0]),
        .reg_lane(reg_lane[@reg_lane@-1:0]), .*
    );

    reg [FRAME_BITS-1:0] inputs [0:FRAMES-1];
    reg [CLASS_BITS-1:0] labels [0:FRAMES-1], answers [0:FRAMES-1];
    reg learns [0:FRAMES-1];
    reg [63:0] offers [0:FRAMES-1], starts [0:FRAMES-1], decides [0:FRAMES-1], ends [0:FRAMES-1];
    reg [SUM_BITS-1:0] sums [0:FRAMES*UNITS-1];
    reg [31:0] write_counts [0:FRAMES-1], write_registers [0:WRITES];
    reg [BITS-1:0] write_values [0:WRITES];
    reg [BITS-1:0] first [0:REGISTERS-1], last [0:REGISTERS-1], trained [0:REGISTERS-1];

    reg [LANES*BITS-1:0] wanted [0:UNITS*WORDS-1], changed;
    reg [UNITS*SUM_BITS-1:0] decided_on = 0;
    reg [FRAME_BITS+63:0] parity = 0;
    reg [63:0] cycle = 0;
    integer entered = 0, answered = 0, ended = 0, written = 0, each, word;

    // An X or Z in a check's operands makes it X, and so fails it.
    task check(input is_right, input integer frame, input [8*40-1:0] what);
        if (is_right !== 1'b1) $fatal(1, "FAIL: frame %0d, cycle %0d: %0s", frame, cycle, what);
    endtask

    task tick;
        begin
            #1 clk = 1;
            #1 clk = 0;
        end
    endtask

    task access(input writes, input integer register, input [BITS-1:0] value);
        begin
            {reg_valid, reg_write, reg_wdata} = {1'b1, writes, value};
            reg_unit = register / INPUTS;
            reg_word = register % INPUTS / LANES;
            reg_lane = register % INPUTS % LANES;
            #1 check(reg_ready, ended, "the register port is not ready");
            tick;
            reg_valid = 0;
            if (!writes) check(reg_rvalid && reg_rdata == value, ended, "a register reads wrongly");
        end
    endtask

    task expect_weight(input integer register, input [BITS-1:0] value);
        begin
            check(register >= 0 && register < REGISTERS, ended, "no such register");
            changed = wanted[register / INPUTS * WORDS + register % INPUTS / LANES];
            changed[register % INPUTS % LANES * BITS +: BITS] = value;
            wanted[register / INPUTS * WORDS + register % INPUTS / LANES] = changed;
        end
    endtask

    task compare_word(input integer unit, input integer place, input [LANES*BITS-1:0] held);
        check(held == wanted[unit * WORDS + place], ended, "the weights differ");
    endtask

    task check_answer;
        begin
            check(answered < entered, answered, "an answer to no frame");
            check(cycle - 1 == decides[answered], answered, "decided in another cycle");
            for (each = 0; each < UNITS; each = each + 1)
                check(decided_on[each * SUM_BITS +: SUM_BITS] == sums[answered * UNITS + each],
                      answered, "a sum differs");
            check(out_answer == answers[answered], answered, "the answer differs");
            check(ends[answered] == cycle + (out_corrected ? WORDS : 0),
                  answered, "the correction differs");
            answered = answered + 1;
        end
    endtask

    task check_weights;
        begin
            check(write_counts[ended] <= WRITES - written, ended, "too many writes");
            repeat (write_counts[ended]) begin
                expect_weight(write_registers[written], write_values[written]);
                written = written + 1;
            end
            for (word = 0; word < WORDS; word = word + 1) begin
@each_bank@
            end
            ended = ended + 1;
        end
    endtask

    // Only cycles in which the machine runs are counted. Idle ones are passed over.
    task one_cycle;
        begin
            in_valid = 0;
            if (entered < FRAMES) begin
                if (ended == entered && idle && offers[entered] > cycle) cycle = offers[entered];
                {in_frame, in_label, in_learn} = {inputs[entered], labels[entered], learns[entered]};
                in_valid = cycle >= offers[entered];
                check(^{in_valid, in_frame, in_label, in_learn} !== 1'bx, entered, "X in a vector");
            end
            out_ready = !$test$plusargs("stalls") || $random % 2 == 0;
            #1 check(^{in_ready, out_valid, idle} !== 1'bx, answered, "X on a port");
            if (in_valid && in_ready) begin
                check(cycle == starts[entered], entered, "taken in another cycle");
                parity = parity ^ {64'h0, in_frame} ^ {{FRAME_BITS{1'b0}}, offers[entered]};
                parity[CLASS_BITS-1:0] = parity[CLASS_BITS-1:0] ^ in_label;
                entered = entered + 1;
            end
            if (out_ready || !out_valid) begin
                if (out_valid) check_answer;
                while (ended < answered && cycle == ends[ended]) check_weights;
                if (ended < FRAMES) check(cycle < ends[ended], ended, "it has not ended in time");
                else check(idle, ended, "still at work after the last frame");
                decided_on = {@each_sum@};
                cycle = cycle + 1;
            end
            tick;
        end
    endtask

    initial begin
        $readmemh("inputs.hex", inputs);
        $readmemh("labels.hex", labels);
        $readmemh("learns.hex", learns);
        $readmemh("offers.hex", offers);
        $readmemh("starts.hex", starts);
        $readmemh("decides.hex", decides);
        $readmemh("ends.hex", ends);
        $readmemh("sums.hex", sums);
        $readmemh("answers.hex", answers);
        $readmemh("write_counts.hex", write_counts);
        if (WRITES > 0) begin
            $readmemh("write_registers.hex", write_registers, 0, WRITES - 1);
            $readmemh("write_values.hex", write_values, 0, WRITES - 1);
        end
        $readmemh("first_weights.hex", first);
        $readmemh("last_weights.hex", last);
        $readmemh("trained_weights.hex", trained);
        tick;
        rst = 0;
        for (each = 0; each < REGISTERS; each = each + 1) access(0, each, trained[each]);
        for (each = 0; each < UNITS * WORDS; each = each + 1) wanted[each] = 0;
        for (each = 0; each < REGISTERS; each = each + 1) begin
            access(1, each, first[each]);
            expect_weight(each, first[each]);
        end
        while (ended < FRAMES) one_cycle;
        out_ready = 1;
        for (each = 0; each < REGISTERS; each = each + 1) access(0, each, last[each]);
        check(written == WRITES && parity == PARITY, ended, "the vectors are not as written");
        $display("PASS: %0d frames, %0d cycles, %0d writes", FRAMES, ends[FRAMES-1], WRITES);
        $finish;
    end
endmodule
