fn main() -> std::process::ExitCode {
    saltire_cli::cp::main()
}
