fn main() -> std::process::ExitCode {
    saltire_cli::call::main()
}
